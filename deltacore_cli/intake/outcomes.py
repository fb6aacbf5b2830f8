"""Reading the sign of an outcome: 1 if it succeeded, -1 if it failed, 0 if it does not say."""

from functools import lru_cache
from itertools import pairwise

from deltacore_cli.core import regex

_GOOD = regex.lazy(
    r"succe(?:ss|ed)\w*|ok(?:ay)?|pass(?:e[ds]|ing)?|resolv(?:e|ed)|fix(?:ed)?|solved?|done|complete[ds]?|finish(?:ed)?"
    r"|work(?:s|ed|ing)?|healthy|recover(?:ed)?|restored?|approved?|accept(?:ed)?|merged?|deploy(?:ed)?|green|good"
    r"|true|yes|correct|valid|w[io]n|shipped|delivered|help(?:ed|ful)?|positive|20[0-4]|成功|通过|完成|解决"
)
_BAD = regex.lazy(
    r"fail(?!over|safe)\w*|\w*errors?|errored|err|\w*exceptions?|crash\w*|broken?|timeouts?|timedout|denied|refused"
    r"|rejected|abort(?:ed|ing)?|fatal|panic(?:ked)?|killed|oom\w*|segfault|traceback|invalid|incorrect|wrong|false|bad"
    r"|lost|stuck|hung|blocked|red|cannot|forbidden|incomplete|rolledback|reverted|regress\w+|outage|negative|exceeded"
    r"|un(?:resolved|successful\w*|healthy|able|available|reachable|authori[sz]ed|fixed|solved|responsive|supported)"
    r"|corrupt(?:ed)?|deadlock(?:ed)?|malformed|declined|sig(?:segv|kill|abrt)|e(?:noent|acces|perm|nospc|pipe|timedout)"
    r"|econn(?:refused|reset)|eaddrinuse|imagepullbackoff|4[0-2]\d|50[0-4]|失败|错误|超时"
)
# What tools say of a failure without any of the words above.
_COMPLAINTS = regex.lazy(
    r"\b(?:timed out|rolled back|no (?:such|space left|route to|module named|matching distribution)"
    r"|not (?:found|permitted|allowed|installed|recogni[sz]ed|supported|defined|responding|reachable|available"
    r"|authori[sz]ed|a (?:git repository|directory))|(?:does|did|do|will|would) not (?:exist|start|compile|build|load"
    r"|run|connect|respond|match|apply)|segmentation fault|core dumped|out of (?:memory|disk|range)|stack overflow"
    r"|reset by peer|connection reset|already in use|too many (?:requests|open files|connections)|rate.limited"
    r"|disk (?:is )?full|read-only file system|merge conflicts?|undefined reference|g[ai]v(?:e|ing) up"
    r"|non-?zero (?:exit|status|return)|(?:has|is) expired)\b"
)
_CANNOT = regex.lazy(r"\b(?:can|could) not\b|无法")
_CONTRACTIONS = {"can": "can not", "won": "will not"}
_CONTRACTION = regex.lazy(r"\b([a-z]+n)['’]t\b")
_EXIT = regex.lazy(
    r"\b(?:exit(?:ed)?(?: with)?(?: exit)?[ _]?(?:code|status)?|return(?:ed)?(?: with)?[ _]?(?:code|status)|rc)"
    r"(?:[\"':=( ]| is | was )+(?![23]0\d\b)(-?\d+)\b(?!\.\d)"
)
# Versions, decimals, clock times, numbered things and names: no digit or word in them bears on the sign.
_NAMES = regex.lazy(
    r"\bv?\d+(?:(?:[.:]\d+)+|(?:,\d{3})+\b)"
    r"|(?:(?<=\w)(?<!http)[-_]|#)\d+\b|\bfixed[- ](?:width|size|length|point|rate|price)\b"
    r"|\b(?:worker|shard|node|step|stage|attempt|rank|job|task|pod|gpu|partition|replica|test) 0\b(?! errors| failures)"
    r"|(?<![\w/-])[\w/-]++\.(?:py|[jt]sx?|go|rs|java|rb|sh|log|txt|md|html|csv|jsonl?|ya?ml|toml)\b"
    r"|\bworking (?:on|dir)"
)
_ABSENT = regex.lazy(r"\b([a-z_]+)[\"']? ?[:=] ?(?:0|false|null|none|\[\]|\"\")(?!\w| [a-z]++(?! ?[:=]))")
_CLAUSE = regex.lazy(r"[,;.!\n，。；]|\b(?=(?:but|then|and|after|despite)\b)")
_TOKEN = regex.lazy(r"成功|通过|完成|解决|失败|错误|超时|[未没不:]|[a-z0-9]+")

_NOTHING = frozenset({"no", "zero", "0", "none", "nothing"})
_NEGATIONS = _NOTHING | {"not", "never", "without", "neither", "partially", "partly", "未", "没", "不"}
_REACH = 3  # words that a negation carries over
_GOOD_IF_ABSENT = frozenset({"issues", "problems", "warnings", "conflicts", "vulnerabilities"})
_REMEDIES = frozenset({"resolved", "fixed", "solved", "recovered", "restored"})
_AFTER_REMEDY = frozenset({":", "by", "in", "with", "via", "on", "at", "now", "itself", "upstream"})
_RELAPSES = frozenset({"failed", "fails", "crashed", "crashes", "broke", "still", "is"})
_ARTICLES = frozenset({"the", "a", "an", "all"})
_TURNS = _REMEDIES | {"but", "then", "now", "finally", "eventually", "retry", "retried", "rerun"}
_HOPES = frozenset({"will", "should", "until", "if", "please"})
_STATUS_LABELS = frozenset({"http", "status", "code", "statuscode"})
_STATUS_VERBS = frozenset({"returned", "returns", "got", "received", "responded", "response", "with"})
_ERROR_RESULT = regex.lazy(
    r'"(?:Error\b(?! *(?:rate|count|code))|ERROR:|error:|fatal:|Traceback \(most)|\{"error":(?:"[^"]|\{"|true)'
)


def sign(outcome: str | None, exit_code: int | None) -> int:
    if exit_code:
        return -1
    # A command can exit cleanly and still not do the job.
    return (_read(outcome[:2000].lower()) if outcome else 0) or (1 if exit_code == 0 else 0)


@lru_cache(maxsize=1024)
def _read(text: str) -> int:
    if text.strip(" .!") == "no":
        return -1
    verdict = background = 0
    for clause in _CLAUSE.split(_plain(text)):
        words = _TOKEN.findall(clause)
        if not (clause_sign := _clause_sign(words)):
            continue
        if clause_sign > 0 and _HOPES.intersection(words) and verdict:
            continue  # "failed, will retry until done"
        if words[0] in ("after", "despite"):
            background = clause_sign  # "succeeded after two failures"
        else:
            # "Failed, then passed" ends well; "3 passed, 1 failed" and "1 failed, 3 passed" do not.
            verdict = clause_sign if not verdict or _TURNS.intersection(words) else min(verdict, clause_sign)
    return verdict or background


def _plain(text: str) -> str:
    """The text with its set phrases put as single words."""
    text = _CONTRACTION.sub(lambda match: _CONTRACTIONS.get(match[1], f"{match[1][:-1]} not"), text)
    text = _EXIT.sub(lambda match: ": failure " if int(match[1]) else ": ok ", text)
    text = _COMPLAINTS.sub("failure", _CANNOT.sub(" cannot ", text))
    return _ABSENT.sub(r",no \1,", _NAMES.sub(" ", text))


def _clause_sign(words: list[str]) -> int:
    verdict = negated = 0  # `negated` is the polarity of the word that the last negation fell on
    reach = -1
    for index, word in enumerate(words):
        if word in _NEGATIONS:
            reach, negated = index + _REACH, 0
            continue
        if word == ":":
            reach = -1
        elif word in ("or", "nor") and index <= reach:
            reach = index + 2  # "no errors or test failures"
        polarity = -1 if word in _GOOD_IF_ABSENT and index <= reach else _polarity(words, index)
        if not polarity:
            continue
        # A negation is spent on its first polar word, and on like ones beside it: "no fatal errors".
        if index <= reach and negated in (0, polarity) and word != "cannot":
            reach, negated, polarity = index + 1, polarity, -polarity
        elif word in _REMEDIES and _NOTHING.intersection(words[index + 1 : index + 2]):
            polarity = -1  # "fixed nothing"
        elif word in _REMEDIES and _mends(words, index, after_trouble=verdict < 0):
            return 1
        verdict = min(verdict or polarity, polarity)
    return verdict


def _polarity(words: list[str], index: int) -> int:
    word = words[index]
    if word.isdigit() and not _is_status(words, index):
        return 0
    return 1 if _GOOD.fullmatch(word) else -1 if _BAD.fullmatch(word) else 0


def _is_status(words: list[str], index: int) -> bool:
    """A number is a status only by itself or after its label, not in "returned 500 rows" or "took 404 ms"."""
    before = next((word for word in reversed(words[:index]) if word != ":"), None)
    after = words[index + 1 : index + 2]
    if before in _STATUS_LABELS:
        return True
    return (before is None or before in _STATUS_VERBS) and after in ([], [":"], ["created"], ["no"], ["from"])


def _mends(words: list[str], index: int, *, after_trouble: bool) -> bool:
    """Whether a remedy undoes the trouble beside it: "error resolved", but not "error in restored file"."""
    if {"be", "cannot", "unable", "to"}.intersection(words[:index]) or _ARTICLES.intersection(words[index - 1 : index]):
        return False
    rest = words[index + 1 :]
    if after_trouble and rest and rest[0] not in _AFTER_REMEDY and not rest[0].endswith("ly"):
        return False
    # "Fixed the failed test" ends well; "restored database crashed" does not.
    return not any(
        word in _RELAPSES and before not in _ARTICLES and not before.isdigit() for before, word in pairwise(rest)
    )


def reports_error(result: str | None) -> bool:
    """Whether a result, as JSON, is nothing but an error. Many tools give no other sign."""
    return bool(result and _ERROR_RESULT.match(result))
