"""Knowing a call of DeltaCore itself. Storing one would count a memory twice, or keep the very name that it erased."""

import re
from collections.abc import Iterable

from deltacore_cli.core import regex
from deltacore_cli.readers.transcripts.steps import Call, Json, first, string

SIGNATURE = "DeltaCore: "  # opens the `notice` that an answer in JSON has in place of a fence

_NAMED = regex.lazy(r"deltacore(?:$|[\W_])", re.IGNORECASE)
_MAY_BE_SERVED = regex.lazy(
    r"^mcp__|(?:^|[\W_])(?:remember|recall|check|reward|validate|belief|forget|brief|fix|episodes|show|add_rule)$"
)
_ANSWER = regex.lazy(rf"""notice\\*["']: ?\\*["']{SIGNATURE}""")  # whatever name the server was given

_TOKEN = regex.lazy(r"""(?P<word>(?:'[^']*+'|"(?:\\.|[^"\\])*+"|\\.|[^\s;&|()`])++)|[;&|()`]""")
_SUBSTITUTION = regex.lazy(r"\$\(([^)]*)")
_LITERAL = regex.lazy(r""""(?:\\.|[^"\\])*+"?|'(?:\\.|[^'\\])*+'?|`[^`]*+`?""")
_PROGRAMS = frozenset({"deltacore", "deltacore_cli"})
# What may stand before the program: a variable, a keyword, or a program that runs another, with its options.
_LEADS = regex.lazy(
    r"\w+=.*|-.*|[\d.]+[smh]?|[{!]|if|then|elif|else|do|while|until|time|timeout|env|sudo|nice|nohup|exec|eval|xargs"
    r"|command|ssh|docker|uvx?|pipx|poetry|tool|run|python[\d.]*|(?:ba|da|z)?sh"
)
_TAKES_A_VALUE = frozenset({"-u", "-I", "--user", "--from", "--with", "--spec", "--project", "ssh", "exec"})


def is_ours(call: Call, args: Json) -> bool:
    if is_our_tool(call.name) or "deltacore" in call.server.lower():
        return True
    if call.result and _MAY_BE_SERVED.search(call.name) and _ANSWER.search(str(call.result.content)):
        return True
    command = first(args, "command", "cmd", "commands", "keystrokes", "input")
    if isinstance(command, list):  # the words of one command, or several scripts
        words = list(map(string, command))
        return any(map(_is_run_in, words)) if "commands" in args else _is_run_by(words)
    return _is_run_in(string(command)) or (call.name == "exec" and _is_run_in_code(string(command)))


def is_our_tool(name: str) -> bool:
    if name.startswith("mcp__"):
        return "deltacore" in name.rpartition("__")[0].lower()
    return bool(_NAMED.search(name))


def _is_run_in_code(code: str) -> bool:
    """Codex calls its tools from JavaScript."""
    return "mcp__deltacore" in code or any(_is_run_in(literal[1:-1]) for literal in _LITERAL.findall(code))


def _is_run_in(script: str) -> bool:
    """Each line is read by itself, so that a stray quote in a comment or a here-document hides no later command."""
    for line in script.replace("\\\n", " ").splitlines() if "deltacore" in script else ():
        if "deltacore" not in line:
            continue
        commands: list[list[str]] = [[]]
        for token in _TOKEN.finditer(line):
            if not (word := token["word"]):
                commands.append([])
            elif any(map(_is_run_in, _SUBSTITUTION.findall(word))):
                return True
            else:
                commands[-1].append(word[1:-1] if word[0] == word[-1] in "'\"" else word.strip("'\""))
        if any(map(_is_run_by, commands)):
            return True
    return False


def _is_run_by(words: Iterable[str]) -> bool:
    before = ""
    for word in words:
        program = word.rpartition("/")[2]
        is_value = "=" in word or before == "--project"
        if program in _PROGRAMS and not is_value and (word[0] in "/~.$" or " " not in word):
            return True
        if before and " " in word and "=" not in word.split(" ")[0] and _is_run_in(word):  # as for `sh -c`
            return True
        if not (_LEADS.fullmatch(word) or _LEADS.fullmatch(program) or before in _TAKES_A_VALUE):
            return False
        before = word
    return False
