"""What an erasure is aimed at, and how far it may reach."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from deltacore_cli.core import bounds, regex
from deltacore_cli.core.errors import UsageError, quote
from deltacore_cli.core.scope import Scope
from deltacore_cli.core.times import Calendar, iso
from deltacore_cli.erasure.matching import Matcher
from store_format.arrays import Array
from store_format.hashing import key
from store_format.owners import Owner
from store_format.snapshot import Snapshot

_MINUTES_OR_MONTHS = regex.lazy(r"([\d.]{1,20}) ?m(?: ago)?", re.IGNORECASE)


def deadline(until: bounds.Time | None, calendar: Calendar, now: int) -> int | None:
    """The last moment whose events expire. A slip that would take in every event is refused."""
    if isinstance(until, str) and (age := _MINUTES_OR_MONTHS.fullmatch(until.strip())):
        raise UsageError(f"until {quote(until)} may be months or minutes; write {age[1]}mo or {age[1]}min")
    last = bounds.read("until", until, calendar, now, end=True)
    if last is not None and last > now:
        raise UsageError(
            f"until {quote(until)} runs to {iso(last)[:19]}Z, which is in the future; "
            "give an earlier time, an age such as 90d, or `now` to erase everything"
        )
    return last


class Target(Struct, frozen=True, dict=True):
    scope: Scope
    names: Sequence[str] = ()
    ids: frozenset[str] = frozenset()
    episodes: frozenset[str] = frozenset()
    whole_user: bool = False  # all that is the scope's user's
    certificate: str | None = None  # what this erasure left
    until: int | None = None  # all that happened by then
    owners: frozenset[str] = frozenset()  # those of the names that are a plain word or number, and an owner's

    @classmethod
    def of(
        cls,
        scope: Scope,
        subject: str | None,
        aliases: Sequence[str] = (),
        ids: Sequence[str] = (),
        episodes: Sequence[str] = (),
        user: str | None = None,
        certificate: str | None = None,
        until: int | None = None,
    ) -> "Target":
        """`user` alone stands for all that is theirs. With anything else it is the scope."""
        if user is not None:
            if scope.user not in (None, user):
                raise UsageError(f"the user {quote(user)} conflicts with the user given, {quote(scope.user)}")
            scope = replace(scope, user=user)
        names = [str(name) for name in (subject, *aliases) if name is not None]
        is_named = bool(names or ids or episodes)
        if not (is_named or user or certificate or until is not None):
            raise UsageError("there is nothing to forget; give a SUBJECT, --user, --id, --episode or --until")
        if until is not None and (is_named or certificate is not None):
            raise UsageError(
                "--until erases all old events of a scope; give no SUBJECT, --id, --episode or --certificate"
            )
        if certificate is not None and is_named:
            raise UsageError("a certificate says what is left to erase; give no SUBJECT, --id or --episode with it")
        if not all(str(name).strip() for name in (*ids, *episodes)):
            raise UsageError("an id or an episode is empty; give one, or leave the option out")
        whole_user = not is_named and certificate is None and until is None
        return cls(
            scope, names, frozenset(map(str, ids)), frozenset(map(str, episodes)), whole_user, certificate, until
        )

    @cached_property
    def matcher(self) -> Matcher | None:
        return Matcher(self.names, self.owners) if self.names else None

    @property
    def recorded_as(self) -> Sequence[str]:
        """The names by whose hashes the record of what is left is found again."""
        return [f"user {key(self.scope.user)}"] if self.whole_user else self.names

    @property
    def project(self) -> str | None:
        """None for every project. An agent works in one, whether or not it is named."""
        return self.scope.project if self.scope.given_project or self.scope.agent else None

    def covers(self, owner: Owner) -> bool:
        """A user sees the shared records too, but erases only their own."""
        scope = self.scope
        if self.project not in (None, owner.project):
            return False
        if scope.agent is not None and owner.agent not in (None, scope.agent):
            return False
        return scope.is_operator or owner.user == scope.user

    def reach(self, snapshot: Snapshot) -> Array:
        """`covers` for each row, held or hidden as it may be."""
        mask = self.sight(snapshot)
        if not self.scope.is_operator:
            mask &= snapshot.columns.user.names(self.scope.user)
        return mask

    def sight(self, snapshot: Snapshot) -> Array:
        """The reach, and the shared events that a user sees but cannot erase."""
        mask, scope = np.ones(len(snapshot), bool), self.scope
        if self.project is not None:
            mask &= snapshot.columns.project.names(self.project)
        if scope.agent is not None:
            mask &= snapshot.columns.agent.names(scope.agent) | snapshot.columns.agent.names(None)
        if not scope.is_operator:
            mask &= snapshot.columns.user.names(scope.user) | snapshot.columns.user.names(None)
        return mask
