"""Reading the sign of an outcome: 1 if it succeeded, -1 if it failed, 0 if it does not say."""

import re
from functools import lru_cache

_GOOD = re.compile(
    r"succe(?:ss|ed)\w*|ok(?:ay)?|pass(?:e[ds]|ing)?|resolv(?:e|ed)|fix(?:ed)?|solved?|done|complete[ds]?|finish(?:ed)?"
    r"|work(?:s|ed|ing)?|healthy|recover(?:ed)?|restored?|approved?|accept(?:ed)?|merged?|deploy(?:ed)?|green|good"
    r"|true|yes|correct|valid|w[io]n|shipped|delivered|help(?:ed|ful)?|positive|20[0-4]|成功|通过|完成|解决"
)
_BAD = re.compile(
    r"fail\w*|\w*errors?|errored|err|\w*exceptions?|crash\w*|broken?|timeouts?|timedout|denied|refused|rejected|abort(?:ed)?"
    r"|fatal|panic(?:ked)?|killed|oom\w*|segfault|traceback|invalid|incorrect|wrong|false|bad|lost|stuck|hung|blocked|red"
    r"|un(?:resolved|successful\w*|healthy|able|available|reachable|authori[sz]ed|fixed|solved)|forbidden|incomplete"
    r"|rolledback|reverted|regress\w+|outage|negative|notfound|exceeded|4[0-2]\d|50[0-4]|失败|错误|超时"
)
_NEGATIONS = frozenset({"not", "no", "never", "without", "zero", "0", "none", "nothing", "cannot", "未", "没", "不"})
_REMEDIES = ("resolved", "fixed", "solved", "recovered", "restored")
_PHRASES = re.compile(r"\b(timed|rolled|not) (out|back|found)\b")
_TOKEN = re.compile(r"成功|通过|完成|解决|失败|错误|超时|[未没不]|[a-z0-9]+")
_EXIT = re.compile(r"\b(?:exit(?:ed)?|return(?:ed)?)(?: with)?[ _]?(?:code|status)?[\"':= ]+(-?\d+)")
_ABSENT = re.compile(r"([a-z]+)[\"']? ?[:=] ?(?:0|false|null|none|\[\]|\"\")(?![\w.])")
_CLAUSE = re.compile(r"[,;.!\n]|\b(?=(?:but|then|and|after|despite)\b)")
_STATUS_LABELS = ("http", "status", "code", "returned")
_REACH = 3  # words that a negation carries over


def sign(outcome: str | None, exit_code: int | None) -> int:
    if exit_code:
        return -1
    # A command can exit cleanly and still not do the job.
    return (_read(outcome[:2000].lower()) if outcome else 0) or (1 if exit_code == 0 else 0)


@lru_cache(maxsize=1024)
def _read(text: str) -> int:
    if exited := _EXIT.search(text):
        return 1 if int(exited[1]) == 0 else -1
    text = _ABSENT.sub(r",no \1,", re.sub("n['’]t", " not", _PHRASES.sub(r"\1\2", text)))
    verdict = 0
    for clause in _CLAUSE.split(text):
        words = _TOKEN.findall(clause)
        found = _clause_sign(words)
        if not found or (verdict and words[0] in ("after", "despite")):
            continue  # "succeeded after two failures"
        # "Failed, then passed" ends well; "3 passed, 1 failed" and "1 failed, 3 passed" do not.
        turned = words[0] in ("but", "then") or any(word in _REMEDIES for word in words)
        verdict = found if turned or not verdict else min(verdict, found)
    return verdict


def _clause_sign(words: list[str]) -> int:
    found = 0
    negated_until = -1
    for at, word in enumerate(words):
        if word in _NEGATIONS:
            negated_until = at + _REACH
        # A number is a status only by itself or after its label, not in "500 rows" or "took 404 ms".
        if word.isdigit() and len(words) > 1 and (at == 0 or words[at - 1] not in _STATUS_LABELS):
            continue
        polarity = 1 if _GOOD.fullmatch(word) else -1 if _BAD.fullmatch(word) else 0
        if at <= negated_until:
            polarity = -polarity
        elif word in _REMEDIES and "be" not in words and not {"fails", "failed", "still"} & set(words[at:]):
            return 1  # "fixed the timeout", "error resolved"
        if polarity:
            found = min(found or polarity, polarity)
    return found
