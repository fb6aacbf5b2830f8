"""The words by which instructions are known and compared."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from deltacore_cli.core import regex
from deltacore_cli.rules import prohibitions
from store_format import terms

Terms = frozenset[str]


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


def any_of(*patterns: str) -> re.Pattern[str]:
    return regex.lazy("|".join(patterns))


# What an agent does in the course of its work, and so what a rule for all of its work is about.
CONDUCT = _words(
    """amend answer apologise apologize ask assume book branch build bump bypass cancel cc charge cite comment commit
    confirm contact deploy disable document edit email explain follow force force-push format guess hardcode
    hard-code indent install lint mention merge mock modify name offer pin prefix publish push rebase recommend refund
    release remind reply respond restart review rewrite run schedule share sign skip speak squash stage suggest
    summarise summarize tag talk tell test touch translate upgrade use verify work"""
)
# What a program does. "Always show the total" may be a feature that is asked for.
BEHAVIOUR = _words("allow avoid call catch default display hide raise render retry return round set show sort throw")
VERBS = (CONDUCT | BEHAVIOUR) | _words(
    """add address append apply approve attach be begin change check choose clean close convert copy create delete do
    double-check drop end escalate execute expose finish give go greet ignore import include introduce issue keep kill
    leave let limit link list log look make mark move open order overwrite paste pay pick place post prefer print pull
    put quote read rebuild refactor refer reformat regenerate remove rename repeat report reset reveal revert save
    search send split start stick store swallow switch take treat truncate try update validate wait warn wrap write"""
)

# They add nothing to what an instruction is about.
_IDLE = (
    "ask permission confirmation approval git prefer ever anymore now again sure first also longer just instead hand"
)
# A call need not say them: to edit "files in the vendor folder" is to edit vendor/.
_GENERIC = "file folder directory dir branch new existing line statement message description trailer project"
_SAME = {"respond": "answer", "repli": "answer", "formatt": "format", "linter": "lint", "ripgrep": "rg"}
# Words that are mostly filler, but here name a command: "run make clean", "docker run".
_PROGRAM_OR_FILLER = any_of(r"(?:(?<=run )|(?<=use )|(?<=ing )|(?<=`))make\b", r"(?<=\w )(?<!you )(?<!to )run\b")
_PRONOUNS = _words("it that this them so anything something everything me you")
_LOCK_FILE = regex.lazy(r"[.-]lock\b|go\.sum$")


class Family(NamedTuple):
    """Things of which one is chosen, so that to choose one is to give up the others."""

    members: frozenset[str]
    purpose: str  # words for what they are for
    are_programs: bool = True


FAMILIES = (
    Family(_words("npm yarn pnpm bun"), "install add package dependency manager management node javascript js"),
    Family(_words("pip uv poetry pipenv pdm conda"), "install add package dependency manager management python"),
    Family(_words("grep rg ack"), "search find code text"),
    Family(_words("docker podman"), "container image"),
    Family(_words("jest vitest mocha"), "test runner"),
    Family(_words("mvn maven gradle"), "build java", are_programs=False),
    Family(_words("terraform tofu"), "infrastructure"),
    Family(_words("pytest unittest"), "test python runner", are_programs=False),
    Family(_words("tabs spaces"), "indent indentation", are_programs=False),
    Family(_words("british american"), "spelling english write", are_programs=False),
    Family(_words("metric imperial"), "unit measurement", are_programs=False),
    Family(_words("celsius fahrenheit"), "temperature unit give show", are_programs=False),
    Family(
        _words(
            """english german french spanish italian portuguese dutch polish swedish russian ukrainian turkish arabic
            hindi chinese japanese korean"""
        ),
        "answer speak talk write language",
        are_programs=False,
    ),
)
CHOICES = frozenset(member for family in FAMILIES for member in family.members)


class Choice(NamedTuple):
    family: Family
    member: Terms
    purpose: Terms  # what it is chosen for, if that is less than all that the family does


def terms_of(text: str) -> Terms:
    """Its search terms. Of synonyms, one stands for all."""
    return _canonical(terms.terms(text.replace("-", " ")))


def terms_of_path(path: str) -> Terms:
    return terms_of(f"{path} lockfile" if _LOCK_FILE.search(path) else path)


@lru_cache(maxsize=1 << 12)
def topic(words: str) -> Terms:
    """The terms that tell what some words are about. "Use `any`" is about its last word, though no search finds it."""
    telling = prohibitions.telling_terms(words.replace("-", " ")) - _terms(_IDLE)
    if about := _canonical([*telling, *_PROGRAM_OR_FILLER.findall(words.lower())]):
        return about
    return frozenset(terms.words(words)[1:][-1:]) - _PRONOUNS


def specific(about: Terms) -> Terms:
    return about - _terms(_GENERIC)


def spellings(about: Terms) -> set[str]:
    """The search terms under which a text on a topic may be found, with those of its things' rivals."""
    related = set(about)
    for family in FAMILIES:
        if about & members(family):
            related |= members(family)
    related |= {variant for variant, term in _SAME.items() if term in related}
    return {synonym for term in related for synonym in prohibitions.meaning(term)}


@cache
def members(family: Family) -> Terms:
    return topic(" ".join(family.members))


def chosen(about: Terms) -> Choice | None:
    """If a topic names just one member of a family."""
    for family in FAMILIES:
        if len(member := about & members(family)) == 1:
            return Choice(family, member, about - member - _terms(family.purpose))
    return None


def purposes(about: Terms) -> Terms:
    """What the things that a topic names are for, and their rivals: "use uv" answers for packages, and for pip."""
    named = [family for family in FAMILIES if about & members(family)]
    return frozenset().union(*(_terms(family.purpose) | members(family) for family in named))


def serving(about: Terms) -> Terms:
    """The things that serve a purpose which a topic names."""
    return frozenset().union(*(members(family) for family in FAMILIES if about & _terms(family.purpose)))


def _canonical(search_terms: Iterable[str]) -> Terms:
    return frozenset(min(prohibitions.meaning(_SAME.get(term, term))) for term in search_terms)


@cache
def _terms(listed: str) -> Terms:
    return terms_of(listed)
