"""What a command is for. That decides whether its output speaks of the command, or of something else."""

from itertools import pairwise

from deltacore_cli.core import regex
from deltacore_cli.readers.shell.script import Command


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_QUESTIONS = _names("grep egrep fgrep zgrep rg ag ack pgrep diff cmp test [ [[ which type command whereis lsof")
_GIT_QUESTIONS = _names("grep diff diff-index config check-ignore merge-base show-ref")
_VIEWERS = _names(
    "cat bat zcat less more head tail nl tac sed awk cut tr sort uniq wc tee column jq yq xxd od strings base64 "
    "ls tree find fd stat file du df ps pwd date printenv man journalctl dmesg curl wget "
    "echo printf cd pushd popd export set source . sleep true : for read basename dirname realpath readlink "
    "open goto scroll_up scroll_down search_dir search_file find_file"  # SWE-agent's
)
_VIEWING_SUBCOMMANDS = _names(
    "log logs show view diff list ls status blame grep cat-file ls-files ls-tree reflog branch rev-parse help "
    "get describe inspect ps rev-list merge-base shortlog"
)
_ALSO_VIEWING = {"gh": _names("api checks"), "glab": _names("api"), "go": _names("doc env")}
_RUNNING_SUBCOMMANDS = _names("run exec workspace")  # what follows is a name of the user's own
_ABOUT_ITSELF = _names("--help --version")
_HOUSEKEEPING = _names("mkdir touch cp mv rm ln chmod")
_GIT_HOUSEKEEPING = _names("stash fetch add")
_GIT_BOOKKEEPING = _names("add commit")
_MENDING = regex.lazy(r"(?:\w++:)?(?:(?:go|rust)?fmt|format|fix)|goimports|black|isort|--(?:fix|write|autocorrect)")
_BUILDING = regex.lazy(r"build|compile|generate|clean|install|setup|prepare")
_INTERPRETER = regex.lazy(r"python[\d.]*+|node|ruby|perl")
_INLINE = _names("-c -e")
_ONLY_REPORTING = _names("--check --diff --dry-run")
_OPTIONS_WITH_A_VALUE = _names(
    "-C -c --git-dir --work-tree -n --namespace -R --repo -f --file -F --filter -w --workspace --prefix --cwd"
)
_CHECKER = regex.lazy(
    r"test|spec\b|lint|build|check|compile|verify|vet\b|clippy|\b(?:ci|[cg]?make|ninja|bazel|mvnw?|gradlew?|sbt|tox|nox"
    r"|jest|mocha|tsc|mypy|pyright|ruff|flake8|rubocop|phpunit|javac|rustc|gcc|clang)\b"
)
_TESTER = regex.lazy(r"test|spec\b|\b(?:tox|nox|jest|mocha|phpunit)\b")
_SELECTING = regex.lazy(
    r"-k.*|-[tg]|not .*|.*\w::\w.*|(?:-run|-skip|-short|-Dtest|--(?:grep|filter|tests?|testNamePattern|only|lf"
    r"|last-failed|deselect|ignore|skip|exclude|collect-only))(?:=.*)?"
)


def asks(command: Command) -> bool:
    """Whether its exit status 1 is the answer "no"."""
    if command.program == "git":
        return not _GIT_QUESTIONS.isdisjoint(subcommands(command)[:1])
    return command.program in _QUESTIONS


def looks(command: Command) -> bool:
    """Whether it prints what is there already, such as a file or a log, which may tell of any failure."""
    if asks(command) or command.program in _VIEWERS or not _ABOUT_ITSELF.isdisjoint(command.arguments):
        return True
    # `kubectl logs test-runner` looks, and `npm test status` does not.
    for word in subcommands(command):
        if word in _VIEWING_SUBCOMMANDS or word in _ALSO_VIEWING.get(command.program, ()):
            return not _CHECKER.search(command.program.rpartition("/")[2])
        if _CHECKER.search(word) or (word in _RUNNING_SUBCOMMANDS and command.program != "gh"):
            break
    return False


def works(command: Command) -> bool:
    """Whether it may print a failure of its own in any form. One that only moves files complains by name."""
    if command.program == "git" and not _GIT_HOUSEKEEPING.isdisjoint(subcommands(command)[:1]):
        return False
    return not (looks(command) or command.program in _HOUSEKEEPING)


def checks(command: Command) -> bool:
    """Whether it is named as a test, a build or a linter is."""
    return not looks(command) and any(map(_CHECKER.search, (command.program, *subcommands(command))))


def narrows(retried: Command, failed: Command) -> bool:
    """Whether it runs only some of the tests that the other ran."""
    if not any(map(_TESTER.search, (retried.program, *retried.arguments[:2]))):
        return False
    added = set(retried.arguments) - set(failed.arguments)
    only_adds = retried.program == failed.program and set(failed.arguments) < set(retried.arguments)
    adds_targets = only_adds and not any(word.startswith("-") or "=" in word for word in added)
    return adds_targets or selects(retried, failed)


def selects(retried: Command, failed: Command) -> bool:
    """Whether it picks tests by name, or leaves some out, as the other did not."""
    return any(map(_SELECTING.fullmatch, set(retried.arguments) - set(failed.arguments)))


def mends(command: Command) -> bool:
    """Whether it is a formatter, or a check that is told to correct what it finds."""
    words = (command.program, *command.arguments)
    return any(map(_MENDING.fullmatch, words)) and _ONLY_REPORTING.isdisjoint(words)


def only_checks(command: Command) -> bool:
    """Whether it leaves nothing behind, as a build or a formatter does."""
    return checks(command) and not mends(command) and not _BUILDING.search(" ".join(subcommands(command)))


def inline_code(command: Command) -> str | None:
    """The program that it is given in place of a file, as by `python -c`."""
    if not _INTERPRETER.fullmatch(command.program):
        return None
    return command.heredoc or next((code for option, code in pairwise(command.arguments) if option in _INLINE), None)


def keeps_books(command: Command) -> bool:
    """Whether it records work, rather than doing any."""
    return command.program == "git" and not _GIT_BOOKKEEPING.isdisjoint(subcommands(command)[:1])


def subcommands(command: Command) -> list[str]:
    before = ("", *command.arguments)
    return [
        word
        for option, word in zip(before, command.arguments, strict=False)
        if not word.startswith("-") and option not in _OPTIONS_WITH_A_VALUE
    ][:2]
