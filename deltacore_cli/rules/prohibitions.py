"""Reading the sentence of a deny rule that has neither keyword nor action: which acts does it forbid?

"Never drop or truncate tables, because there is no backup" forbids "drop tables" and "truncate tables". A sentence
whose acts cannot be told from an action's words is refused, since a rule that never applies only seems to protect.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache

from msgspec import Struct

from deltacore_cli.core import regex
from deltacore_cli.core.errors import quote
from store_format import terms

Meaning = frozenset[str]  # search terms, of which any one will do

_MOST_WORDS = 6  # an action is unlikely to repeat more of a sentence than this
_LONGEST_SENTENCE = 2000
_GLUE = "\0"  # stands for a space within quotes, so that a quoted command is one word


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


def _phrases(choices: str) -> re.Pattern[str]:
    """Finds any of them as whole words, so that `--no-verify` is no negation."""
    return regex.lazy(rf"(?<!\S)(?:{choices})(?!\S)", re.IGNORECASE)


_QUOTED = regex.lazy(r"""`[^`]+`|"[^"]+"|“[^”]+”|(?<!\S)'[^']+'(?!\w)""")
_ASIDE = regex.lazy(r"(?<!\S)\([^()]*\)")
_BREAK = regex.lazy(r"(?<=[^\s.])[.!?]+(?:\s|$)|[;:](?:\s|$)|\s[-–]\s|—|\n")
_NEGATION = _phrases(
    r"(?:(?:is|are) )?(?:not allowed|not permitted|forbidden) to|under no circumstances(?: should| may| must)?"
    r"|(?:do|must|should|shall|may|can|will|is to|are to) (?:not|never)|(?:do|must|should|ca|wo)n'?t|cannot|never"
    r"|(?:nobody|no one|no agent) (?:may|should|must|can)|avoid|refrain from"
    r"|^(?:no|deny|block|forbid|disallow|prohibit|prevent)|^stop(?= \w+ing )|(?<=, )(?:no|not)"
)
_REPLACED = _phrases("instead of|rather than")
_BANNED = _phrases(
    r"(?:(?:is|are) )?(?:strictly )?(?:(?:not|never) (?:allowed|permitted)|forbidden|prohibited|banned|off[- ]limits)"
    r"(?! to\b)"
)
_PRECONDITION = _phrases("without|unless|until")
_REASON = _phrases(
    r"because|since|otherwise|or else|so that|even|ever again|no matter|under any|for any reason|at any|at all"
    r"|(?:as|so|or|,) (?:it|it's|its|they|they're|this|that|we|you|there|which)|, (?:use|ask|prefer|always|just|as|so)"
    r"|(?:and|but) (?:use|ask|prefer|always)|instead|rather than|to (?:avoid|prevent|keep|save)"
    r"|for (?:\w+ reasons|safety|security|now)|by hand|, ever"
)
_ALTERNATIVE = _phrases(r"(?:, )?(?:and/or|or|nor|and)|,")
_PASSIVE = _phrases("(?:ever )?(?:be|get)")

# What a sentence may say that no action's words can show, and the advice for each.
_UNREADABLE = {
    _phrases("before|after|first"): "speaks of an order of steps; write a require rule, with an action and `after`",
    _phrases("except|other than|apart from|outside|but"): (
        "makes an exception; deny the act, and allow the exception by a prefer rule of higher priority"
    ),
    _phrases(
        r"if|when|whenever|while|during|that|which|who|(?:mon|tues|wednes|thurs|fri|satur|sun|week|holi)days?"
        r"|weekends?|(?:over|to|mid)?night|hours|\w+ than|(?:over|above|below|under|exceeding) \W?\d\S*|twice|too"
    ): "sets a condition that a check cannot judge; leave it out",
    _phrases(
        "dangerous|risky|destructive|unsafe|harmful|sensitive|stupid|bad|important|unnecessary|irreversible|careful"
        "|rude|large|big|untrusted|unknown|untested|unreviewed|broken"
    ): "is a matter of opinion; name the act itself",
    _phrases("always|only|must|should|ensure|make sure|forget to|fail to|is|are|needs?|requires?"): (
        'does not say what is forbidden; word it as "Never ..."'
    ),
    regex.lazy(
        r"\b(?:nicht|nie|niemals|keine?n?|nunca|jamais|pas|não|не|никогда)\b|不要|不得|不能|禁止|ないで", re.IGNORECASE
    ): "is not English; give only the words of the act",
}

_ANYONE = _words("agent agents assistant ai bot model please ever anyone also really absolutely but just it's")
_FILLERS = _ANYONE - {"agent", "agents", "model", "bot"} | _words(
    """never always not no don must avoid deny prefer only use uses using used run runs running execute executing
    executed call calling invoke perform try attempt touch touching touched make made pass allow allowed let
    all anything something everything every direct directly manually straight again yourself own
    command commands flag option tool into onto against inside within under via through"""
)
_GENERIC = _words("file files folder folders directory directories branch contents package packages process")
_LIGHT_VERBS = _words("issue give take")  # to issue a refund is to refund
_PREPOSITIONS = _words("to in on from into onto against with at under inside")
# Words that are as often nouns, such as "build" and "log", are left out: "the cache or build output" has one verb.
_VERBS = _words(
    """add alter amend approve bypass call cancel change charge close commit copy create delete deploy destroy disable
    download drop edit enable erase execute expose export force force-push grant hardcode install kill leak merge modify
    move open overwrite post print publish purge push read reboot rebase refund remove rename reset restart reveal
    revert revoke rewrite run send share shut skip stop store touch truncate uninstall update upgrade upload use wipe
    write chmod chown curl docker git kubectl npm pip rm sudo terraform"""
)
_IRREGULAR = {"written": "write", "overwritten": "overwrite", "rewritten": "rewrite", "sent": "send", "shown": "show"}
_SYNONYMS = ("delete remove erase rm", "edit modify change write overwrite", "production prod", "database db")


class Act(Struct, frozen=True):
    words: str  # as the sentence has them
    meanings: frozenset[Meaning]  # an action that does it says all of these


class Reading(Struct, frozen=True):
    acts: tuple[Act, ...]
    preconditions: tuple[str, ...]  # such as "without confirmation", which a check cannot know of


@lru_cache(maxsize=1024)
def read(text: str) -> Reading:
    """Raises ValueError, with advice, if the sentence names no act that a check could find."""
    if len(text) > _LONGEST_SENTENCE:
        raise ValueError("it is too long; name the act in a few words")
    acts: list[Act] = []
    preconditions: list[str] = []
    for clause in _forbidden(_statements(text)):
        clause = _REASON.split(clause, 1)[0]
        if match := _PRECONDITION.search(clause):
            clause, precondition = clause[: match.start()], clause[match.start() :]
            preconditions.append(_shown(precondition))
        _check_readable(clause)
        acts += map(_act, _alternatives(clause))
    if not acts:
        raise ValueError('it names no act; word it as "Never ..."')
    return Reading(tuple(acts), tuple(preconditions))


def telling_terms(text: str) -> set[str]:
    """The terms of all the words that say something, however the sentence is built."""
    return {term for word in terms.words(text) if word not in _FILLERS for term in terms.terms(word)}


def listed_acts(clause: str) -> list[str]:
    """ "Edit or delete logs" is "edit logs" and "delete logs"."""
    return [_shown(" ".join(words)) for words in _alternatives(" ".join(_statements(clause)))]


def _statements(text: str) -> list[str]:
    """The sentences, with single spaces between words and around commas."""
    text = _QUOTED.sub(lambda quoted: f"`{_GLUE.join(quoted[0][1:-1].split())}`", text.replace("’", "'"))
    sentences = _BREAK.split(_ASIDE.sub(" ", text))
    spaced = (" ".join(re.sub(r",(?=\s|$)", " , ", sentence).split()) for sentence in sentences)
    return list(filter(None, spaced))


def _forbidden(statements: list[str]) -> list[str]:
    """The clauses that name what is forbidden. Beside them, other sentences only explain."""
    clauses: list[str] = []
    for statement in statements:
        if banned := _BANNED.search(statement):
            clauses.append(statement[: banned.start()] + statement[banned.end() :])
        elif _NEGATION.search(statement):
            clauses += _negated(statement, explains=bool(clauses))
        elif replaced := _REPLACED.search(statement):
            clauses.append(statement[replaced.end() :].partition(" , ")[0])
    return clauses or statements[:1]


def _negated(statement: str, *, explains: bool) -> Iterator[str]:
    """What follows each negation. A statement that `explains` an earlier one may be such as "It cannot be undone"."""
    subject, *clauses = _NEGATION.split(statement)
    is_order = not _is_named(subject) and not re.search(r"\b(?:it|they|this|that|we)\b", subject, re.IGNORECASE)
    if explains and not is_order and not re.search(r"\b(?:must|should|never)\b", statement, re.IGNORECASE):
        return
    if passive := _PASSIVE.match(clauses[0].strip()):
        participles = clauses[0].strip()[passive.end() :]
        yield from _passive(subject, participles)
        return
    if subject.rstrip().endswith((",", " and", " but")):  # "Use pnpm, not npm", or "On Fridays, do not deploy"
        if subject.split()[0].lower() not in _VERBS | {"always", "prefer"}:
            clauses[0] = _with_setting(clauses[0], subject)
    elif _is_named(subject):
        _check_readable(subject)
        raise ValueError(f"a check cannot tell who {quote(_shown(subject))} is; leave it out, or add it for one agent")
    if re.match(r"no (?!\w+ing )", statement, re.IGNORECASE):
        clauses[0] = f"use {clauses[0]}"  # a list of things has no verb to share
    for clause in clauses:
        yield clause
        if _REASON.search(clause):
            return  # a negation within the reason forbids nothing


def _passive(subject: str, participles: str) -> Iterator[str]:
    """Each pairing of "Logs and backups" with "deleted or moved", as an active clause."""
    tail = _PRECONDITION.search(participles) or _REASON.search(participles)
    end = tail.start() if tail else len(participles)
    for participle in _ALTERNATIVE.split(participles[:end]):
        for thing in _ALTERNATIVE.split(subject):
            if participle.strip():
                yield f"{participle} {thing} {participles[end:]}"


def _with_setting(clause: str, setting: str) -> str:
    """ "In production, never drop tables" is "never drop tables in production"."""
    _check_readable(setting)
    return f"{clause} {setting.replace(',', '')}" if setting.split()[0].lower() in _PREPOSITIONS else clause


def _is_named(subject: str) -> bool:
    return any(word not in _ANYONE and word not in terms.STOP_WORDS for word in terms.words(subject))


def _check_readable(clause: str) -> None:
    for pattern, advice in _UNREADABLE.items():
        if match := pattern.search(clause):
            raise ValueError(f"{quote(match[0])} {advice}")


def _alternatives(clause: str) -> Iterator[list[str]]:
    """The words of each act of a list, with the verb or the object that the list shares."""
    parts = [words for part in _ALTERNATIVE.split(clause) if (words := part.split())]
    shared_verb: list[str] = []
    for position, words in enumerate(parts):
        if position > 0 and not _is_verb(words[0]):
            yield shared_verb + words
        elif len(words) == 1 and _is_verb(words[0]):
            yield words + _object(next((later for later in parts[position + 1 :] if len(later) > 1), []))
        else:
            shared_verb = _verb(words)
            yield words


def _is_verb(word: str) -> bool:
    word = word.lower()
    if word.endswith("ing"):
        root = word.removesuffix("ing")
        return not _VERBS.isdisjoint((root, root + "e", root[:-1]))
    return word in _VERBS


def _verb(words: list[str]) -> list[str]:
    """What comes before the last object: "push to" of "push to main"."""
    prepositions = [position for position, word in enumerate(words) if word.lower() in _PREPOSITIONS]
    if prepositions:
        return words[: prepositions[-1] + 1]
    return words[:1] if len(words) > 1 and words[0].isalpha() else []


def _object(words: list[str]) -> list[str]:
    if not words or not _is_verb(words[0]) or words[1].startswith("-") or _is_verb(words[1]):
        return []
    return words[1:]


def _act(words: list[str]) -> Act:
    said = _shown(" ".join(words))
    if len(words) > 1 and words[0].lower() in _LIGHT_VERBS:
        words = words[1:]
    telling = [word for word in words if _terms(word)]
    specific = [word for word in telling if word.lower() not in _GENERIC]
    if any(not _is_verb(word) for word in specific):
        telling = specific  # the action that edits ".env files" need not say "file"
    if not telling or words[-1].lower() in ("it", "them", "this", "these", "those"):
        raise ValueError(f'{quote(said)} does not name the act in full; word it as "Never ..."')
    if len(telling) > _MOST_WORDS:
        raise ValueError(f"no action is likely to say all of {quote(said)}; name the act in a few words")
    return Act(said, frozenset(meaning(term) for word in telling for term in _terms(word)))


def _terms(word: str) -> set[str]:
    """An option or a sign that has no search term, such as `-A` or `/`, stands for itself."""
    word_terms: set[str] = set()
    for piece in word.strip("`").casefold().split(_GLUE):
        piece = _IRREGULAR.get(piece, piece)
        if piece.startswith("-") or not terms.words(piece):
            word_terms.update(terms.terms(piece) or [piece])
        else:
            word_terms |= telling_terms(piece)
    return word_terms - {""}


def meaning(term: str) -> Meaning:
    return _synonyms().get(term) or frozenset({term})


@cache
def _synonyms() -> dict[str, Meaning]:
    groups = [frozenset(terms.terms(group)) for group in _SYNONYMS]
    return {term: group for group in groups for term in group}


def _shown(words: str) -> str:
    return " ".join(words.replace(_GLUE, " ").replace("`", "").split()).strip(" ,")
