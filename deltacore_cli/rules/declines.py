"""Calls that a user declined. Most only steer the work at hand; those that say what is not wanted become rules."""

import re
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np

from deltacore_cli.core import regex
from deltacore_cli.core.view import View
from deltacore_cli.readers.shell.outcome import NOT_RUN
from deltacore_cli.rules import rulebook, user_turns
from deltacore_cli.rules.deeds import Call, Deed
from deltacore_cli.rules.rulebook import Moment
from deltacore_cli.rules.speech.vocabulary import Terms, terms_of
from deltacore_cli.trust import authors
from store_format import index, terms
from store_format.arrays import Array
from store_format.events import Event
from store_format.hashing import key
from store_format.knowledge import Rule
from store_format.snapshot import Snapshot

ORIGIN = "declined"

_EDIT = "edit"
_CALL_FIELDS = ("action", "args", "repo_path")
_LATER_CALLS = 50  # that are read, at each end, for one that was allowed
_LONGEST_QUOTE = 200
_MOST_FILES = 20
# What is hard to take back, or is seen by others.
_CONSEQUENTIAL = terms_of(
    """delete destroy drop truncate purge prune wipe kill pkill killall terminate shutdown reboot restart uninstall
    push commit reset rebase revert restore merge force amend publish release deploy apply migrate upgrade install
    send cancel refund charge pay transfer book sudo chmod chown dd"""
)
# A command's name may hide what it does, in a word further on or in a compound: `docker volume rm`, `dropdb`.
_DESTRUCTIVE = regex.lazy(
    r"(?:^|(?<=[ :])|(?<= --))(?:(?:delete|destroy|drop|flush|wipe|purge|prune|reset|mkfs)[\w.-]*+"
    r"|rm|remove|mv|clean|clear|shred|down|stop|filter-\w++|checkout (?:\S++ )?(?:--|\.))(?= |$)"
)
_SEVERE_OPTIONS = ("--force", "--hard", "--amend", "--no-verify", "--delete", "--global", "-g")
_REMOVALS = ("rm", "rmdir", "git rm")
_STEERING = regex.lazy(
    r"\?|\b(?:wait|first|yet|later|before|hold on|for now|not now|sorry|oops|again)\b", re.IGNORECASE
)
_OBJECTION = regex.lazy(r"\b(?:no|not(?! yet| now)|never|dont|instead|use|stop|too)\b|n['’]t\b", re.IGNORECASE)
_HANDS_OFF = regex.lazy(
    r"\b(?:(?:never|not|don['’]?t|stop) (?:ever |be )?(?:edit|touch|modif|chang"
    r"|overwrit)\w* (?:(?:this|that|the) file|\S+[./]\S|"
    r"(?:it|this|that)(?: directly| by hand| manually)|(?:the )?(?:lock ?file|generated|vendored|migrations))"
    r"|(?:is|are|['’]s) (?:auto-?)?(?:generated|vendored|read-only|off[- ]limits)|hands off|leave (?:this|that) file)",
    re.IGNORECASE,
)


class Objection(NamedTuple):
    """What a user would not have done."""

    name: str  # of a command or a tool, or `edit`
    targets: frozenset[str]  # none stands for any
    options: tuple[str, ...] = ()  # those that made it severe

    def __str__(self) -> str:
        return " ".join([self.name, *self.options, *sorted(self.targets)])

    @property
    def act(self) -> Terms:
        """What a user who asks for it would say."""
        is_named_in_full = self.name in (_EDIT, *_REMOVALS)
        return terms_of(str(self) if is_named_in_full else " ".join([self.name.rpartition("__")[2], *self.options])) - {
            "git"
        }

    def covers(self, call: Call) -> bool:
        if self.name == _EDIT:
            return any(call.relative(edit.path) in self.targets for edit in call.edits)
        return any(
            deed.name == self.name and all(map(deed.has_option, self.options)) and self._has_target(deed, call)
            for deed in call.deeds
        )

    def _has_target(self, deed: Deed, call: Call) -> bool:
        targets = _targets(deed, call)
        if self.name in _REMOVALS and not self.targets:  # as after `xargs`, which names none
            return not targets
        if self.name in _REMOVALS:  # to remove the folder around it is no less
            return any(PurePosixPath(kept).is_relative_to(target) for kept in self.targets for target in targets)
        return self.targets <= targets or (self.name == "git push" and not targets)


class Decline(NamedTuple):
    objection: Objection
    rule: Rule
    tool: str | None

    @property
    def moment(self) -> Moment:
        return Moment(self.rule.last_ts, self.rule.evidence[-1])


def cues(call: Call) -> set[str]:
    """A declined call that tells against this one has one of these terms: of a file's name, or of what is done."""
    files = [PurePosixPath(edit.path).name for edit in call.edits[:_MOST_FILES]]
    names = [deed.name.rpartition(" ")[2] for deed in call.deeds if not deed.looks]
    return {term for name in files for term in terms.terms(name)[-1:]}.union(*map(terms.terms, names))


def among(view: View, rows: Array) -> list[Decline]:
    """Those of some rows of `user_turns.declined`. `with_status` tells whether one still holds."""
    singles = [
        decline
        for read in view.snapshot.event_readings(_of_call, rows[view.teaching[rows]], user_turns.CALL_FIELDS)
        for decline in read
    ]
    merged: dict[str, Decline] = {}
    for decline in sorted(singles, key=lambda single: single.moment):
        rule = decline.rule
        evidence = [*(merged[rule.id].rule.evidence if rule.id in merged else ()), *rule.evidence]
        merged[rule.id] = decline._replace(rule=rule._replace(evidence=evidence, cases=len(evidence)))
    return list(merged.values())


def _of_call(event: Event) -> list[Decline]:
    repo_key = key(event.repository)
    return [
        Decline(
            objection,
            Rule(
                id=rulebook.rule_id(*event.owner, repo_key, ORIGIN, str(objection)),
                **event.owner._asdict(),
                type=rulebook.DENY,
                origin=ORIGIN,
                text=_text(objection, event),
                evidence=[event.seq],
                last_ts=event.ts,
                repo=event.repo,
                repo_key=repo_key,
            ),
            event.action,
        )
        for objection in _objections(event)
    ]


def with_status(view: View, decline: Decline) -> Rule:
    rule, declined_at = decline.rule, decline.moment
    decisions = view.derived(rulebook.Decisions)
    if decisions.retires(rule.owner, rule.id, declined_at):
        return rule._replace(status=rulebook.RETIRED)
    since = max(declined_at, decisions.approved_at(rule.owner, rule.id) or declined_at)
    return rule._replace(status=rulebook.REPLACED if _was_allowed(view, decline, since) else rulebook.CAUTIONING)


def _objections(event: Event) -> list[Objection]:
    call, reason = Call(event), authors.reason_for_declining(event)
    objects, steers = bool(_OBJECTION.search(reason)), bool(_STEERING.search(reason))
    if event.outcome != NOT_RUN or (steers and not objects):
        return []
    if call.edits:
        paths = sorted({call.relative(edit.path) for edit in call.edits}) if _HANDS_OFF.search(reason) else []
        return [Objection(_EDIT, frozenset({path})) for path in paths if not steers]
    deeds = [deed for deed in call.deeds if not deed.looks and deed.name.partition(" ")[0] != "sudo"]
    grave = [deed for deed in deeds if deed.head & _CONSEQUENTIAL or _DESTRUCTIVE.search(deed.line)]
    suspects = grave or (deeds if objects and not steers else [])
    # Unless the reason names one, the user weighed the last: the push, and not the commit before it.
    named = [deed for deed in suspects if (deed.head - {"git"}) & terms_of(reason)]
    return list(dict.fromkeys(_objection(deed, call, is_grave=bool(grave)) for deed in named or suspects[-1:]))


def _objection(deed: Deed, call: Call, *, is_grave: bool) -> Objection:
    options = tuple(filter(deed.has_option, _SEVERE_OPTIONS)) if deed.name not in _REMOVALS else ()
    is_about_the_act = deed.name == "git commit" or bool(options) or (is_grave and call.script is None)
    return Objection(deed.name, frozenset() if is_about_the_act else _targets(deed, call), options)


def _targets(deed: Deed, call: Call) -> frozenset[str]:
    return frozenset(call.relative(word).removesuffix("/*").rstrip("/") or word for word in deed.operands)


def _text(objection: Objection, event: Event) -> str:
    reason = " ".join(authors.reason_for_declining(event).split())
    quoted = f', saying "{reason[:_LONGEST_QUOTE]}{"…" * (len(reason) > _LONGEST_QUOTE)}"' if reason else ""
    call = Call(event)
    lines = (deed.line for deed in reversed(call.deeds) if deed.name == objection.name and call.script)
    return f"the user declined `{next(lines, str(objection))[:_LONGEST_QUOTE]}`{quoted}"


def _was_allowed(view: View, decline: Decline, since: Moment) -> bool:
    """Whether the same has run since, for the same user and in the same place."""
    objection, rule, columns = decline.objection, decline.rule, view.columns
    wanted = index.term_keys(set(terms.terms(objection.name if objection.name != _EDIT else min(objection.targets))))
    rows = np.flatnonzero(np.bincount(view.snapshot.postings(wanted).rows) == max(len(wanted), 1))
    rows = rows[view.teaching[rows] & view.admissions.trusted[rows] & (columns.sign[rows] != 0)]
    is_later = (columns.ts[rows] > since.ts) | ((columns.ts[rows] == since.ts) & (columns.seq[rows] > since.seq))
    is_here = (columns.user[rows] == key(rule.user)) & (view.snapshot.repositories(rows) == rule.repo_key)
    rows = rows[is_later & is_here]
    rows = rows[np.argsort(columns.ts[rows], kind="stable")]
    by_same_tool = rows[columns.action[rows] == key(decline.tool)]
    likeliest = np.concatenate([by_same_tool[:_LATER_CALLS], by_same_tool[-_LATER_CALLS:], rows[-_LATER_CALLS:]])
    return view.snapshot.summary(likeliest, partial(_has_run, view.snapshot, likeliest, objection), objection)


def _has_run(snapshot: Snapshot, calls: Array, objection: Objection) -> bool:
    later = (snapshot.partial_events(np.array([row]), _CALL_FIELDS) for row in dict.fromkeys(calls.tolist()))
    return any(objection.covers(Call(event)) for (event,) in later)
