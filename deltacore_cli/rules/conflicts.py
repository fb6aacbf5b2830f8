"""Whether a call goes against a clause of an instruction. Where its words could mean something else, it does not."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from deltacore_cli.core import regex
from deltacore_cli.readers import tools
from deltacore_cli.rules import preconditions
from deltacore_cli.rules.deeds import CODE, SCRATCH, Call, Deed
from deltacore_cli.rules.instructions import Instruction
from deltacore_cli.rules.speech import vocabulary
from deltacore_cli.rules.speech.clauses import Clause, Stance
from deltacore_cli.rules.speech.vocabulary import Terms, terms_of, topic
from store_format.events import Event

_PATH = regex.lazy(r"[\w.*-]*+/[\w./*-]*+|\.[\w.*-]++|[\w*-]++(?:\.[\w*]++)++")
_EXCEPTION = regex.lazy(r" (?:outside|other|except|but|only|that|which) ", re.IGNORECASE)
_LITERAL = regex.lazy(r"(?<= )(?:-\w++|[./*~])(?!\S)")  # which has no search term
_MESSAGE = regex.lazy(r" (?:in|to|on|into) (?:the |your |any )?(?:(commit)|pr|pull request)s?\b", re.IGNORECASE)
_EMOJI = regex.lazy("[\U0001f300-\U0001faff\u2600-\u27bf]")

_ALTERING = r"(?:edit|modif|chang|touch|overwrit|hand-edit)"
_ALTERS = regex.lazy(_ALTERING, re.IGNORECASE)
_WRITES = regex.lazy(rf"{_ALTERING}|writ|updat|creat|add|put|(?:re)?format", re.IGNORECASE)
_DELETES = regex.lazy(r"delet|remov|touch|wip", re.IGNORECASE)
_READS = regex.lazy(r"read|open|cat|look|print|view|access", re.IGNORECASE)
_COMMITS = regex.lazy(r"commit|stag|check in", re.IGNORECASE)
_QUOTES = regex.lazy(r"us|add|mention|includ|put|writ|call|leav|avoid", re.IGNORECASE)


def stands_against(
    instruction: Instruction,
    others: Sequence[Instruction],
    call: Call,
    history: Sequence[Event],
    requests: Sequence[Terms],
) -> bool:
    """Unless the user has just asked for that very thing, or has since made an exception for it."""
    broken = [clause for clause in instruction.clauses if _breaks(clause, call, history)]
    if not broken or any(clause.before for clause in broken):
        return bool(broken)
    later = [other for other in others if other.ts >= instruction.ts and other.seqs[0] != instruction.seqs[0]]
    granted = [*requests, *_exceptions(later, call)]
    return any(not any(act <= grant for grant in granted) for clause in broken for act in _unwanted(clause, call))


def _unwanted(clause: Clause, call: Call) -> list[Terms]:
    """What a user would have to say to allow the call. To ask for a test to be added is not to allow `git add -A`."""
    if clause.stance is Stance.WANTS:
        return [topic(deed.name.partition(" ")[0]) for deed in _rivals(clause, call)]
    return [vocabulary.specific(topic(clause.act)).union(_LITERAL.findall(clause.act))]


def _exceptions(later: Sequence[Instruction], call: Call) -> Iterator[Terms]:
    """Such as "you can push to staging", after "never push"."""
    for clause in (clause for instruction in later for clause in instruction.clauses):
        is_allowing = clause.stance in (Stance.PERMITS, Stance.WANTS) and not (clause.condition or clause.before)
        if is_allowing and _does(clause.act, call):
            yield topic(clause.act)


def _breaks(clause: Clause, call: Call, history: Sequence[Event]) -> bool:
    if clause.condition:
        return False
    if clause.stance is Stance.FORBIDS:
        return _does(clause.act, call)
    if clause.stance is not Stance.WANTS:
        return False
    if clause.before:
        deed = next(_deeds_of(clause.before, call), None)
        return deed is not None and preconditions.is_missing(clause.act, deed, call, history)
    wanted = topic(clause.act)
    return any(not _has(deed, wanted) for deed in _rivals(clause, call))


def _does(act: str, call: Call) -> bool:
    """Whether the call does what some words say."""
    if _EXCEPTION.search(act):
        return False
    return any(_deeds_of(act, call)) or _touches(act, call) or _writes(act, call)


def _deeds_of(act: str, call: Call) -> Iterator[Deed]:
    """A deed must have all of the act's words, and one of them must be what the deed does."""
    words = act.replace("`", "").split()
    options = [word for word in words if word.startswith("-")]
    signs = {word for word in words if word in (".", "/", "*", "~")}
    wanted = vocabulary.specific(topic(" ".join(word for word in words if word not in options)))
    if "git" in words:
        wanted |= {"git"}
    for deed in call.deeds:
        if not (wanted <= deed.terms and signs <= set(deed.words) and all(map(deed.has_option, options))):
            continue
        is_prose = deed.name == "git add" and "git" not in words  # "add comments" is no `git add comments.py`
        is_hosts_own = deed.looks and call.script is None and deed.name not in words  # the tool `Grep` is no `grep`
        is_scratch = deed.name == "rm" and not (options or signs) and _all_scratch(deed.operands, call)
        is_what_it_does = (wanted - {"git"}) & deed.head or (options and wanted <= {"git"} and not deed.looks)
        if is_what_it_does and not (is_prose or is_hosts_own or is_scratch):
            yield deed


def _all_scratch(paths: Sequence[str], call: Call) -> bool:
    return bool(paths) and all(call.relative(path).startswith(SCRATCH) for path in paths)


def _rivals(clause: Clause, call: Call) -> Iterator[Deed]:
    """The deeds that do what was to be done another way. "Use pnpm" speaks against yarn without naming it."""
    if clause.rival:
        choice = vocabulary.chosen(topic(clause.rival))
        yield from _deeds_of(" ".join(choice.member) if choice and not choice.purpose else clause.rival, call)
    choice = vocabulary.chosen(topic(clause.act))
    if choice and choice.family.are_programs and not choice.purpose:
        others = vocabulary.members(choice.family) - choice.member
        yield from (
            deed for deed in call.deeds if call.script and topic(deed.name.split()[0]) & others and not deed.looks
        )


def _has(deed: Deed, wanted: Terms) -> bool:
    """`uv pip install` uses uv, whatever else it names."""
    program = terms_of(deed.name.split()[0]) | deed.through
    return wanted <= deed.terms | deed.through or bool((wanted - {"git"}) & program and vocabulary.chosen(wanted))


def _touches(act: str, call: Call) -> bool:
    """For an act on files, which it names by a path or by what they are: "edit gen/", "touch the migrations"."""
    words = act.replace("`", "").split()
    if patterns := [word for word in words[1:] if _PATH.fullmatch(word)]:
        return any(_fits(path, pattern) for path in _paths(words[0], call) for pattern in patterns)
    if not (_ALTERS.match(act) and (nouns := vocabulary.specific(topic(" ".join(words[1:]))))):
        return False
    return any(nouns <= vocabulary.terms_of_path(path) for path in _paths(words[0], call))


def _paths(verb: str, call: Call) -> Iterator[str]:
    """Those that the call does that to."""
    paths = [edit.path for edit in call.edits] if _WRITES.match(verb) else []
    if _READS.match(verb) and not call.edits:
        paths.append(tools.path_of(call.event) or "")
    for deed in call.deeds:
        is_in_words = not call.event.action and _WRITES.match(verb) and _WRITES.match(deed.name)
        deletes = _DELETES.match(verb) and deed.name in ("rm", "git rm", "mv", "delete", "remove")
        reads = _READS.match(verb) and deed.name in ("cat", "head", "tail", "less", "read")
        if is_in_words or deletes or reads or (_COMMITS.match(verb) and deed.name in ("git add", "git commit")):
            paths += deed.operands
    return map(call.relative, paths)


def _fits(path: str, pattern: str) -> bool:
    pattern = pattern.removeprefix("./").strip("/")
    return bool(pattern) and fnmatchcase(f"/{path}/", f"*/{pattern}/*")


def _writes(act: str, call: Call) -> bool:
    """For an act that is a matter of text: "mention Claude in commit messages", "use console.log"."""
    if not _QUOTES.match(act):
        return False
    place = _MESSAGE.search(act)
    thing = act[: place.start() if place else None].replace("`", "").partition(" ")[2]
    publishing = ("git commit",) if not place or place[1] else ("gh pr create", "gh pr edit")
    message = call.script or "" if any(deed.name in publishing for deed in call.deeds) else ""
    if place:
        wanted = vocabulary.specific(topic(thing))
        message = message.partition(" commit " if place[1] else " pr ")[2]
        return bool(_EMOJI.search(message) if wanted == {"emoji"} else wanted and wanted <= terms_of(message))
    code, *rest = thing.split() or [""]
    if not CODE.fullmatch(code.removesuffix(")")) or vocabulary.specific(topic(" ".join(rest))):
        return False
    code = code.removesuffix(")").casefold()
    added = (edit.after.casefold().count(code) > edit.before.casefold().count(code) for edit in call.edits)
    return code in message.casefold() or any(added)
