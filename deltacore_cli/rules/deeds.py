"""What a call would do, in the terms in which a user would speak of it."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from deltacore_cli.core import regex
from deltacore_cli.readers import tools
from deltacore_cli.readers.shell import names, programs
from deltacore_cli.readers.shell.script import Command
from deltacore_cli.rules import scripts
from deltacore_cli.rules.speech.vocabulary import Terms, terms_of, terms_of_path
from store_format.events import Event, words

SCRATCH = ("/tmp/", "/var/folders/", "/private/tmp/")
_FILE_COMMANDS = ("rm", "git rm", "mv", "cat", "head", "tail", "less", "git add", "git commit")
# A name that is code and no English: `console.log`, `print(`, `@ts-ignore`, `Co-Authored-By`.
CODE = regex.lazy(r"\b\w++(?:[._]\w++)++|\b\w++\(|@[\w-]++|\b[A-Z][a-z]++(?:-[A-Za-z]++)++")

_MOST_COMMANDS, _MOST_WORDS, _MOST_PATHS = 200, 200, 20
_MOST_WRITTEN = 20_000  # characters
_LONGEST_LABEL = 200  # characters
_VERSION = regex.lazy(r"(?<=[a-z])[\d.]+$")
_INTENT = regex.lazy(r"(?i)\A(?:(?:i will|i'll|i am going to|i want to|let me|let's|now|please|run|execute) +)++")
_EVERYWHERE = frozenset({"git", "run"})  # in too many turns to look any up by
_REHEARSALS = frozenset({"--help", "--dry-run", "--version"})
_BRANCHING = regex.lazy(r"\bgit (?:checkout|switch)\b")
# What a command does that its name does not say.
_ALSO = (
    (regex.lazy(r"git .*(?:push|clean|checkout|branch|tag) (?:.* )?(?:-[a-z]*f[a-z]*|\+\S+)(?: |$)"), "force"),
    (regex.lazy(r"git .* --no-verify\b"), "skip bypass pre hooks checks"),
    (regex.lazy(r"git (?:checkout -[bB]|switch -[cC]) "), "create branch"),
    (regex.lazy(r"git .*(?:branch (?:.* )?-[dD]|(?:branch|push) (?:.* )?--delete)\b"), "delete branch"),
    (regex.lazy(r"git commit (?:.* )?--amend\b"), "amend"),
    (regex.lazy(r"gh pr create\b"), "open pull request"),
    (
        regex.lazy(r"(?:npm|pnpm|yarn|bun|uv|poetry|cargo) (?:add|i) |(?:pip3?|npm|pnpm) install [^-]|go get "),
        "install add dependency",
    ),
    (regex.lazy(r"(?:py\.?test|jest|vitest|mocha|rspec|phpunit)\b"), "test"),
    (regex.lazy(r"(?:rmdir|unlink)\b|find .* -delete\b"), "delete"),
)


class Deed(NamedTuple):
    """One command of a script, or one call of any other tool."""

    name: str  # such as `git push`
    words: tuple[str, ...]  # its arguments, but for quoted text
    head: Terms  # what is done
    terms: Terms  # that, and to what
    through: Terms = frozenset()  # the programs that run it, as `uv` does in `uv run pytest`
    looks: bool = False

    @property
    def line(self) -> str:
        return " ".join([self.name.partition(" ")[0], *self.words])

    @property
    def operands(self) -> list[str]:
        """Its words that are neither options nor part of its name."""
        return [word for word in self.words if not word.startswith("-") and word not in self.name.split()]

    def has_option(self, option: str) -> bool:
        """Short ones count however they are grouped."""
        if option.startswith("--"):
            return any(word.partition("=")[0] == option for word in self.words) or (
                option == "--force" and "-f" in self.words
            )
        letters = {letter for word in self.words if word[0] == "-" and word[1:2] != "-" for letter in word}
        return set(option) <= letters


class Call:
    """`history` is the episode so far, which tells the branch that the call is made on."""

    def __init__(self, event: Event, history: Sequence[Event] = ()) -> None:
        self.event, self._history = event, history

    @cached_property
    def script(self) -> str | None:
        """A text with no action is taken for a command, and so is that of a shell with no arguments."""
        event = self.event
        if event.action and (event.args or not tools.is_shell(event.action)):
            return tools.script_of(event)
        return _INTENT.sub("", event.raw_text or "")

    @cached_property
    def edits(self) -> list[tools.Edit]:
        return tools.edits_of(self.event)

    @cached_property
    def deeds(self) -> list[Deed]:
        if self.script is not None:
            return list(self._commands(self.script))
        return [] if self.edits else [self._of_tool()]

    @cached_property
    def cues(self) -> Terms:
        """An instruction that it goes against has one of these: the terms of what is done, and to which files."""
        paths = [edit.path for edit in self.edits[:_MOST_PATHS]] + [tools.path_of(self.event) or ""]
        for deed in self.deeds:
            paths += [word for word in deed.words if word.startswith("--")]
            paths += deed.operands[:_MOST_PATHS] if deed.name in _FILE_COMMANDS or not self.event.action else []
        written = " ".join(CODE.findall(" ".join(edit.after[:_MOST_WRITTEN] for edit in self.edits[:_MOST_PATHS])))
        published = (self.script or "")[:_MOST_WRITTEN] if any(deed.name == "git commit" for deed in self.deeds) else ""
        whole = {word.casefold().strip("(@") for word in f"{written} {' '.join(CODE.findall(published))}".split()}
        heads = (deed.head - _EVERYWHERE or deed.head for deed in self.deeds)
        return frozenset(whole).union(*heads, *(terms_of_path(self.relative(path)) for path in paths))

    def relative(self, path: str) -> str:
        """The folders above a repository say nothing of a file in it."""
        return path.replace("\\", "/").removeprefix(f"{self._root}/").removeprefix("./")

    @property
    def _root(self) -> str | None:
        return self.event.repo_path or (self._history[-1].repo_path if self._history else None)

    def _commands(self, script: str) -> Iterator[Deed]:
        outer: list[str] = []
        through: Terms = frozenset()
        in_scratch = False
        for command in islice(scripts.commands(script), _MOST_COMMANDS):
            is_wrapped = len(outer) > len(command) and outer[-len(command) :] == command
            through = through | terms_of(scripts.program(outer)) if is_wrapped else frozenset()
            outer = command
            if command[0] == "cd" and command[1:] and command[-1].startswith(("/", "~", "..", "-")):
                in_scratch = _is_scratch(f"{command[-1]}/", self._root)
            if _REHEARSALS.isdisjoint(command) and not in_scratch:
                yield self._of_command(command[:_MOST_WORDS])._replace(through=through)

    def _of_command(self, command: list[str]) -> Deed:
        program = _VERSION.sub("", scripts.program(command))
        arguments = tuple(word[:_LONGEST_LABEL] for word in _without_messages(command[1:]))
        parsed, line = Command(program, arguments, ";"), " ".join([program, *arguments])
        is_viewer = programs.looks(Command(program, (), ";"))
        name = program if is_viewer else names.name_of(parsed).replace("git stash push", "git stash")
        also = " ".join(meaning for pattern, meaning in _ALSO if pattern.match(line[:_LONGEST_LABEL]))
        head = terms_of(f"{name} {also}")
        deed = Deed(name, arguments, head, head | terms_of(line), looks=programs.looks(parsed) and not also)
        if name == "git commit" or (name == "git push" and set(deed.operands[1:]) <= {"HEAD"}):
            return deed._replace(terms=deed.terms | terms_of(self._branch))
        return deed

    def _of_tool(self) -> Deed:
        name = self.event.action or ""
        labels = [value for value in tools.arguments_of(self.event).values() if not isinstance(value, dict | list)]
        short = [label for label in map(str, labels) if len(label) <= _LONGEST_LABEL][:_MOST_WORDS]
        head = terms_of(name.rpartition("__")[2])
        described = " ".join(
            [name, self.event.entity or "", *(short or [(words(self.event.args) or "")[:_LONGEST_LABEL]])]
        )
        return Deed(
            name,
            tuple(filter(None, short)),
            head,
            terms_of(described),
            looks=tools.effect_of(self.event) is not tools.Effect.ACTS,
        )

    @cached_property
    def _branch(self) -> str:
        """It is not known just after a command that may have changed it."""
        last_call = next((event for event in reversed(self._history) if event.action), None)
        if _BRANCHING.search(self.script or ""):
            return ""
        if self.event.branch or not self._history or (last_call and _BRANCHING.search(last_call.args or "")):
            return self.event.branch or ""
        return self._history[-1].branch or ""


def _without_messages(arguments: Sequence[str]) -> Iterator[str]:
    """To speak of a push in a commit's message is not to push."""
    options = ("--message", "--title", "--body", *(("-m", "-am") if "commit" in arguments[:3] else ()))
    for before, word in zip(["", *arguments], arguments, strict=False):
        if before not in options and word not in options and len(word.split()) == 1:
            yield word


def _is_scratch(folder: str, root: str | None) -> bool:
    """A temporary folder outside the repository, for which the user's words were not meant."""
    return root is not None and folder.startswith(SCRATCH) and not root.startswith(SCRATCH)
