"""What stays the same when an error comes again.

Places, times, amounts, ids and addresses are masked. Names are not: `undefined: cart` and `undefined: tax` have
different remedies. A signature's words are all in the text that it was made from, so keywords can find that text.
"""

import re

from deltacore_cli.core import regex
from store_format.terms import STOP_WORDS

MASK = "#"

_LONGEST = 200  # characters; beyond that, outputs are cut at different points
_LABELS = regex.lazy(
    r"(?:[\W\d]*+(?:[TZ]\d[\d:.,+Z-]*+ ?)?(?:npm |mise )?"
    r"(?:(?i:fatal error|error|fatal|failed|failure|fail|warning)(?:\[\w++\]| TS\d++)?:|ERROR\b\]?|FATAL\b\]?|ERR!"
    r"|(?<=npm )error)\s*+(?:\[[\w.-]*\d\] )?)++"
)
_SHELL = regex.lazy(r"^(?:(?:\S*/|-)?(?:ba|da|k|z)?sh|\(eval\))(?:: -c)?(?:: ?(?:line )?\d++)?: |^\S+: line \d++: ")
_PLACE = regex.lazy(r"^[^\s:]+\.\w++(?::\d++){1,2}+: ")
_UNENCODABLE = regex.lazy(r"character(?:s| '[^']++')(?= in position)")
_QUALIFIER = regex.lazy(r"^(?:\w++\.)++(?=[A-Z]\w*+(?::|$))")  # an exception's module
_ADVICE = regex.lazy(
    r"[.;,]? \(?(?:Did you mean|did you mean|Available \w++:|Perhaps you|See ['\"`]?\w|imported from ).*|\[\*\] "
)
# One trouble, in the words of different shells and interpreters.
_SYNONYMS = [
    (regex.lazy(r"command not found: (\S++)$|(\S+): (?:command )?not found$"), r"\1\2: not found"),
    (regex.lazy(r"\S++ No module named '?([\w.]++)'?$"), r"No module named \1"),
]
# An error of this kind is about the very file or name that it gives.
_ABOUT_A_NAME = regex.lazy(
    r"no such|not (?:be )?found|not exist|can(?:no|')t (?:find|open|load|resolve|import|access)|could not (?:find|res)"
    r"|unable to (?:import|resolve)|unresolved|denied|did not match|undefined|undeclared|not defined|unused|never used"
    r"|not used|no .{0,12}member|no name|no rule to make|KeyError",
    re.IGNORECASE,
)
_QUERY = regex.lazy(r"(?<=[\w/])\?[\w%]++=[^\s'\"]*+")
_FOLDERS = regex.lazy(r"(?<![\w:/@.~\\-])(?:[A-Za-z]:|~|\.{1,2}+)?+[/\\](?:[^\s/\\'\"`:]++[/\\])*+")
_FILE = regex.lazy(
    r"(?<![\w./-])(?:[\w.@-]++/)*+(?:[\w-]++\.)++"
    r"(?:py|go|[cm]?[jt]sx?|rs|java|kt|rb|php|cs|cc|cpp|swift|json|ya?ml|toml|md|txt|log|lock|html|css|sql|sh)\b"
)
_KEPT_NUMBER = (
    r"(?i:\b(?:http\S{0,4}|status|code|error|errno|signal|returned|responded with)[ :=(]{1,3}+)"
    r"(?:[1-5]\d\d|\d\d?)\b(?!\.\d)"
    r"|(?i:\b(?:code|error)[ :=]{1,2}+)[A-Z]{1,4}-?\d++\b|(?:^|\()[45]\d\d\b(?= [A-Z]|\)|$)"
)
# These look like `HAT030`, which is an id, but are quoted or end in a number of bits.
_KEPT_NAME = r"(?<=['\"`])[A-Z]++\d{2,3}+(?=['\"`])|\b[A-Z]{2,}+(?:16|32|64|128|256|384|512)\b"
_VARIABLE = regex.lazy(
    rf"(?P<kept>{_KEPT_NUMBER}|{_KEPT_NAME})"
    r"|\b(?:[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|0x[0-9a-fA-F]++|tmp\w{6,}+)\b"
    r"|(?<![\w.+-])[\w.+-]++@[a-z][\w-]*+(?:\.[a-z]++)++|\blocalhost\b|(?<=-)[0-9a-f]{8,10}-[a-z0-9]{5}\b"
    r"|\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec),? ++(?=\d|[A-Z][a-z]{2} ++\d)"
    r"|(?P<token>\b(?=[^\W\d]*+\d)\w++)"
)
# Of the words that hold a digit, these are no names, as `int64` and `S3Client` are.
_ID = regex.lazy(r"^\d|\d{4}|_\d{3}|^[0-9a-f]{6,}+$|^[A-Z]++\d\d++$|^(?:[A-Za-z]*+\d++){3}|^(?:[a-z]*+\d++){2}[a-z]*+$")
_COUNTER = regex.lazy(r"(?<=[a-z]{2}_)\d++$")
_MASKS = regex.lazy(rf"-?{MASK}(?:[-:.,/+ ]*+{MASK})*+")
_ABOUT_A_PORT = regex.lazy(r"refused|in use|already allocated|\bconnect|\bdial ", re.IGNORECASE)
# It is not the minutes of a time. Higher ports are picked at random.
_SERVICE = regex.lazy(r"(?:(?<![ T:]\d\d):|\b[Pp]ort[ =])([1-9]\d{1,3}|[12]\d{4})\b")
_QUOTES = regex.lazy(r"(?<!\w)['\"`‘’“”]++|['\"`‘’“”]++(?!\w)")  # not one within a word, which would join two
_CODE = regex.lazy(
    r"`[^`]*+`|(?<!\w)'[^'\s]*+'|(?<!\S)(?!\(\w++ |[A-Z]++\d++:)\S*?(?:[A-Z\d(]|\w[._/]\w)\S*+|\([^()]*+\)"
)
_RULE_WORDS = 5


def of_message(message: str) -> str:
    text = _QUALIFIER.sub("", _ADVICE.sub("", without_labels(message)))
    text = _UNENCODABLE.sub("character", _PLACE.sub("", _SHELL.sub("", text)))
    for pattern, wording in _SYNONYMS:
        if synonym := pattern.match(text):
            text = synonym.expand(wording)
    service = _SERVICE.search(text) if _ABOUT_A_PORT.search(text) else None
    text = _FOLDERS.sub("", _QUERY.sub("", text))
    text = _FILE.sub(_base_name if _ABOUT_A_NAME.search(text) else MASK, text)
    text = _MASKS.sub(MASK, _VARIABLE.sub(_masked, text))
    text = " ".join(_QUOTES.sub("", text).split())
    if len(text) > _LONGEST:
        text = text[:_LONGEST].rsplit(" ", 1)[0]
    text = text.rstrip(".!: ")
    return f"{text} {service[1]}" if service else text


def of_lint(rule: str, message: str) -> str:
    """A rule of style is broken in the same way, and mended in the same way, whatever code it is broken in."""
    if _ABOUT_A_NAME.search(message):
        return of_message(message)
    prose = _CODE.sub(" ", without_labels(message))
    words = [word for word in re.findall(r"\w{2,}+", prose) if word.lower() not in STOP_WORDS]
    return " ".join([f"{rule}:", *words[:_RULE_WORDS]])


def is_about_a_name(message: str) -> bool:
    return bool(_ABOUT_A_NAME.search(message))


def without_labels(message: str) -> str:
    """Without the time and the `error:` that it opens with."""
    labels = _LABELS.match(message)
    return message[labels.end() :] if labels else message


def _base_name(file: re.Match[str]) -> str:
    return file[0].rpartition("/")[2]


def _masked(variable: re.Match[str]) -> str:
    if variable["kept"]:
        return variable[0]
    is_name = variable["token"] and not _ID.search(variable[0])
    return _COUNTER.sub(MASK, variable[0]) if is_name else MASK
