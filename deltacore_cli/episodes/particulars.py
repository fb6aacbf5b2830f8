"""What tells two errors apart although their signatures are equal."""

from typing import NamedTuple

from deltacore_cli.core import regex
from deltacore_cli.episodes import signatures
from deltacore_cli.readers.shell.diagnostics.diagnostic import Diagnostic, Kind

_MISTYPED = regex.lazy(
    r"SyntaxError|IndentationError|TabError|syntax error|[Pp]arsing error|expected .*(?:found|before)"
)
# The language raises these for any slip in any code.
_OF_THE_LANGUAGE = regex.lazy(
    r"(?:Type|Value|Key|Index|Attribute|Range|ZeroDivision|Recursion|NotImplemented)Error\b:?"
)
_OF_ANY_TEXT = regex.lazy(r"Unicode\w*?Error\b")  # it names only a codec and a character
_BUILT_IN = regex.lazy(r"\b(?:NoneType|None|str|int|float|bool|list|tuple|dict|set|bytes|EO[FL])\b|\(s\)")
# The name in these is of what was wanted, and not of what was missing.
_OF_NOTHING = regex.lazy(r"'NoneType' object|propert(?:y|ies) .{0,60}\bof (?:undefined|null)|for nil\b")
_NAME = regex.lazy(r"['\"`]\w|[a-z][A-Z]|\w[_./]\w|\w\(")
_PATH = regex.lazy(r"(?<![^\s'\"`(])[\w.@~-]*+(?:/[\w.@-]++)++")
_WITHIN = regex.lazy(r"\bin (?:the )?file\b")  # the file is then only the place
_IN_ANY_FOLDER = regex.lazy(r"(?:index|main|mod|__init__)\b")


class _Location(NamedTuple):
    root: str | None  # the first folder of a path that may lead into another checkout
    folder: str
    name: str


def differ(ours: Diagnostic, theirs: Diagnostic) -> bool:
    if ours.subject != theirs.subject or _miss_other_files(ours, theirs):
        return True
    if ours.kind == Kind.TEST:
        return disagree(files(ours), files(theirs))
    if _is_bare_typo(ours):
        if ours.source and theirs.source:
            return ours.source != theirs.source
        return _nearest_file(ours) != _nearest_file(theirs)
    if _is_slip(ours.message):
        is_same_line = bool(ours.source) and ours.source == theirs.source
        return not is_same_line and disagree(_nearest_file(ours), _nearest_file(theirs))
    return False


def about(diagnostic: Diagnostic, path: str | None) -> Diagnostic:
    """A tool that says "File does not exist" speaks of the path that it was given."""
    sentence = diagnostic.message.partition(". ")[0]
    is_about_it = signatures.is_about_a_name(sentence) and _names_nothing(sentence) and not _WITHIN.search(sentence)
    if path and diagnostic.kind == Kind.COMPLAINT and is_about_it:
        return diagnostic._replace(subject=path)
    return diagnostic


def needs_a_place(diagnostic: Diagnostic) -> bool:
    """Whether its words alone say nothing of what went wrong."""
    return bool(diagnostic.subject) or _is_bare_typo(diagnostic)


def is_typo(diagnostic: Diagnostic) -> bool:
    return diagnostic.kind != Kind.COMPLAINT and bool(_MISTYPED.search(diagnostic.message))


def files(diagnostic: Diagnostic) -> frozenset[str]:
    return frozenset(map(file_name, diagnostic.paths))


def file_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def disagree(ours: frozenset[str], theirs: frozenset[str]) -> bool:
    return bool(ours and theirs) and ours.isdisjoint(theirs)


def _is_bare_typo(diagnostic: Diagnostic) -> bool:
    return is_typo(diagnostic) and _names_nothing(diagnostic.message.rpartition("Error")[2])


def _is_slip(message: str) -> bool:
    if _OF_NOTHING.search(message) or _OF_ANY_TEXT.match(message):
        return True
    kind = _OF_THE_LANGUAGE.match(message)
    return bool(kind and _names_nothing(message[kind.end() :]))


def _names_nothing(message: str) -> bool:
    return not _NAME.search(_BUILT_IN.sub("", message))


def _nearest_file(diagnostic: Diagnostic) -> frozenset[str]:
    return frozenset(map(file_name, diagnostic.paths[:1]))


def _miss_other_files(ours: Diagnostic, theirs: Diagnostic) -> bool:
    """`db/index.js` is not `auth/index.js`, but `/home/pat/shop/a.yml` may be `/ci/work/a.yml`."""
    one, other = _missing(ours), _missing(theirs)
    if one is None or other is None or one.name != other.name or one.folder == other.folder:
        return False
    is_other_checkout = one.root and other.root and one.root != other.root
    return not is_other_checkout


def _missing(diagnostic: Diagnostic) -> _Location | None:
    """The file that it misses, if it gives its folder."""
    message = diagnostic.message.partition(" from ")[0].replace("\\", "/")
    paths = _PATH.findall(message) if signatures.is_about_a_name(message) else []
    if not paths:
        return None
    *folders, name = paths[-1].split("/")
    if not folders[-1].strip(".~"):
        return None
    is_in_a_checkout = folders[0] == "" and not _IN_ANY_FOLDER.match(name)
    return _Location(folders[1] if is_in_a_checkout else None, signatures.of_message(folders[-1]), name.rstrip("."))
