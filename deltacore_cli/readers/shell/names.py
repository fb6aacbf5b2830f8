"""A command as a person would name it: the program and its subcommand, without `cd`, pipes and redirections."""

from itertools import takewhile

from deltacore_cli.core import regex
from deltacore_cli.readers.shell import edits, programs
from deltacore_cli.readers.shell.script import Command

_SUBCOMMAND = regex.lazy(r"[a-z][a-zA-Z0-9]*+(?:[-_:][a-zA-Z0-9]++)*+")
_INTERPRETER = regex.lazy(r"python[\d.]*+|py|node|tsx|ts-node|ruby|perl|php|(?:ba|da|z)?sh")
_SCRIPT = regex.lazy(r"[\w./-]+\.[a-z]{1,3}|[\w.-]++(?:/[\w.-]++)++")
_INLINE = frozenset({"-c", "-e", "-"})
# What follows these is a file or a pattern, however much it looks like a subcommand.
_NO_SUBCOMMANDS = regex.lazy(
    r"rm|rmdir|mkdir|touch|cp|mv|ln|chmod|chown|tar|unzip|kill|pkill|killall|ssh|scp|rsync|psql|mysql|sqlite3"
    r"|pytest|py\.test|jest|mocha|rspec|phpunit|mypy|pyright|flake8|pylint|black|isort|eslint|prettier|tsc|rubocop"
    r"|gofmt|gcc|g\+\+|clang|javac|rustc|sphinx-build|.*runtests\.py|(?:\./)?bin/(?:doc)?test"
)
_GROUPS = frozenset({"run", "exec", "dlx", "compose", "tool", "mod", "pip", "stash", "worktree", "remote", "submodule"})
_NOUN_FIRST = frozenset({"gh", "glab", "aws", "gcloud", "az"})  # as in `gh pr create`
_RUNS_A_THING = frozenset({"docker", "podman", "kubectl", "go", "cargo"})  # `docker run nginx` is `docker run`


def of_script(text: str) -> list[str]:
    """Those of its commands that neither look nor edit, in order and once each."""
    return list(dict.fromkeys(map(name_of, edits.work_of(text).commands)))


def name_of(command: Command) -> str:
    program, arguments = command.program, command.arguments
    if _INTERPRETER.fullmatch(program):
        return _interpreted(command)
    if _NO_SUBCOMMANDS.fullmatch(program):
        return program
    if program in ("npx", "bunx", "uvx"):
        return " ".join([program, *[word for word in arguments if not word.startswith("-")][:1]])
    words = list(takewhile(_SUBCOMMAND.fullmatch, programs.subcommands(command)))
    if not words:
        return program
    runs_a_thing = program in _RUNS_A_THING and words[0] in ("run", "exec")
    is_group = program in _NOUN_FIRST or (words[0] in _GROUPS and not runs_a_thing)
    return " ".join([program, *words[: 2 if is_group else 1]])


def _interpreted(command: Command) -> str:
    """An interpreter is named with the module or the script that it runs."""
    for position, word in enumerate(command.arguments):
        rest = command.arguments[position + 1 :]
        if word == "-m" and rest:
            return f"{command.program} -m {name_of(Command(rest[0], rest[1:], ';'))}"
        if word in _INLINE:
            break
        if _SCRIPT.fullmatch(word):
            return f"{command.program} {name_of(Command(word, rest, ';'))}"
    return command.program
