"""From a record as it was sent to an event or a reward as it is stored."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import asdict

from deltacore_cli.core import fence, regex, repositories
from deltacore_cli.core.documents import EVENT_FIELDS
from deltacore_cli.core.errors import quote
from deltacore_cli.core.scope import Scope, is_name
from deltacore_cli.core.settings import Settings
from deltacore_cli.intake import dating, notes, outcomes, restoring
from deltacore_cli.readers import names, values
from deltacore_cli.readers.logs import levels, structured
from deltacore_cli.readers.records import Echo, Inferred, RefusedError, ScopeError, Transcribed, not_an_object
from deltacore_cli.trust import passages, private, screening
from deltacore_cli.trust.passages import Passage
from deltacore_cli.trust.screening import Screening
from store_format import users
from store_format.events import REPO_FIELDS, Event
from store_format.hashing import key
from store_format.journal import Note

_CLOCK_TIME = regex.lazy(r"\d\d?:\d\d[\d:.,]*(?: ?[AaPp][Mm])?")
_CONTENT = tuple(
    name for name in EVENT_FIELDS if name not in ("id", "ts", "recorded_at", "episode", "user", *REPO_FIELDS)
)
_LEVEL_AS_META = {level: values.encode({"line_level": level}) for level in levels.NAMES}
_FOLDERS_KEPT = 1024
_DERIVED_BY_SHOW = ("delta", "trust")
_ENVELOPE = ("project", "agent", "user", "ts")  # what a note has in common with an event


class Proposal(NamedTuple):
    """An event before admission. Its `id` and `episode` are empty where the record gave none."""

    event: Event
    timed: bool
    recorded: bool  # whether it carries `recorded_at`, as an exported event does
    screened: Screening = Screening()
    transcribed: bool = False
    former_key: int | None = None  # finds its line, if that was stored as a plain event before its file grew
    alias: str = ""
    withheld: tuple[Passage, ...] = ()  # from its result
    defaulted: frozenset[str] = frozenset()  # the fields that came from the call's defaults
    trust_ceiling: float | None = None
    held: bool = False  # in the store that it was exported from
    is_log: bool = False
    uninferred: Event | None = None  # without the time and level that were made out, as format 1 stored such a record
    warning: str | None = None


class Defaults(Struct, frozen=True):
    """Values for events that lack them."""

    episode: str | None = None
    source: str | None = None
    entity: str | None = None
    actor: str | None = None


class Normaliser:
    def __init__(
        self, settings: Settings, scope: Scope, defaults: Defaults, *, screened: bool = True, verbatim: bool = False
    ) -> None:
        """`verbatim` takes nothing out of an event, and so is for one that will not be stored."""
        self._limits, self._screening, self._verbatim = settings.ingest, screened, verbatim
        self._redacting = settings.trust.redact and not verbatim
        self._scope = scope
        self._checkout_of = lru_cache(_FOLDERS_KEPT)(repositories.checkout_of)
        self.arguments = (settings, scope, defaults)  # for another process to make its like
        self._defaults = {name: text for name, value in asdict(defaults).items() if (text := (value or "").strip())}
        self._time = time = settings.calendar.parse
        self._readers: dict[str, Callable[[Any], object]] = {
            **dict.fromkeys(
                ("project", "agent", "user", "episode", "source", "actor", "entity", "action"), values.name
            ),
            **dict.fromkeys(("id", "tool_schema_version"), values.text),
            **dict.fromkeys(REPO_FIELDS, values.name),
            "raw_text": values.message,
            **dict.fromkeys(("result", "state", "context"), values.encode),
            **dict.fromkeys(("tags", "subjects"), values.tags),
            **dict.fromkeys(("ts", "recorded_at"), time),
            "args": values.arguments,
            "outcome": values.outcome,
            "exit_code": values.whole_number,
            "reward": values.number,
            "confidence": values.share,
            "causal": values.flag,
            "causes": values.names,
            "meta": lambda value: dict(value) if isinstance(value, dict) else {"meta": value},
        }

    def __call__(self, record: object, origin: int | None = None, line: int = 0) -> Proposal | Note | Echo:
        """Raises RefusedError. `origin` is the key of the file that the record was read from."""
        if isinstance(record, Transcribed):
            return self._transcribed(record, origin)
        if isinstance(record, Inferred):
            return self._inferred(record, origin)
        if isinstance(record, Echo):
            return record
        if not isinstance(record, Mapping):
            raise not_an_object(record)
        if "total_matches" in record and "results" in record:
            return Echo(None)
        if "factors" in record and "provenance" in record and "score" in record:
            return Echo(str(record.get("id")))
        if values.depth_exceeds(dict(record), self._limits.max_depth):
            raise RefusedError(f"it is nested over {self._limits.max_depth} levels deep; see ingest.max_depth")
        if restoring.is_only_for_reading(record):
            return Echo(None)
        if restored := restoring.note_of(record, self._scope, self._time):
            return restored
        if line_of_log := structured.read(record):
            return self._inferred(line_of_log, origin)
        given, unknown = self._sort(record)
        if unknown and (kind := notes.kind_of(given, unknown)):
            return self._note(kind, given, unknown, origin and key(f"{origin} {line}"))
        if isinstance(delta := unknown.get("delta"), dict) and "ancestors" in delta:
            unknown = {name: value for name, value in unknown.items() if name not in _DERIVED_BY_SHOW}
        if unknown and not given.keys() & {"raw_text", "action"} and (name := structured.plain_message(unknown)):
            given["raw_text"] = unknown.pop(name)
        proposal = self._event(given, unknown, origin)
        if unknown and isinstance(proposal, Proposal) and not proposal.timed:
            return self._completed(proposal, dating.of_fields(unknown, self._time))
        return proposal

    def _inferred(self, record: Inferred, origin: int | None) -> Proposal | Echo:
        if values.depth_exceeds(record.event, self._limits.max_depth):
            raise RefusedError(f"it is nested over {self._limits.max_depth} levels deep; see ingest.max_depth")
        if not isinstance(proposal := self._event(*self._sort(record.event), origin), Proposal):
            return proposal
        proposal = self._completed(proposal, dating.of_value(record.time, self._time), record.level)
        screened = proposal.screened._replace(relayed=proposal.screened.relayed or record.is_log)
        return proposal._replace(is_log=record.is_log, screened=screened)

    def _completed(self, proposal: Proposal, found: dating.Found, level: str | None = None) -> Proposal:
        event = proposal.event
        if level:
            event = event._replace(meta=_LEVEL_AS_META[level])
        if level in levels.FAILURES:
            event = event._replace(outcome=level, sign=-1)
        if found.time is not None:
            content_key = _content_key(event.digest, {"ts": found.time, "episode": event.episode})
            event = event._replace(ts=found.time, content_key=content_key, origin_key=None)
        uninferred = None if event is proposal.event else proposal.event
        return proposal._replace(
            event=event, timed=found.time is not None, uninferred=uninferred, warning=found.warning
        )

    def _transcribed(self, record: Transcribed, origin: int | None) -> Proposal | Note | Echo:
        if not isinstance(proposal := self(record.event), Proposal):
            return proposal
        screened, former_key = proposal.screened, None
        if record.prompt and screened.injection and not self._scope.source:
            screened = screening.screen(proposal.event._replace(raw_text=None), screened.redacted)
        with suppress(RefusedError):
            if record.as_read and isinstance(plain := self(record.as_read, origin), Proposal):
                former_key = plain.event.content_key if plain.timed or plain.event.id else plain.event.origin_key
        return proposal._replace(screened=screened, transcribed=True, former_key=former_key, alias=record.alias)

    def _sort(self, record: Mapping[Any, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """The values of known fields, and the rest. Null and blank values count as absent."""
        given: dict[str, Any] = {}
        unknown: dict[str, Any] = {}
        try:
            layout = names.layout(tuple(record))
        except AttributeError:
            raise RefusedError("its keys must be text") from None
        for name, field in layout:
            value = record[name]
            if field is None or field in given or (field in REPO_FIELDS and not isinstance(value, str | None)):
                unknown[name] = value
            elif not _is_blank(field, value):
                given[field] = value
        if unknown or "user" in given or "meta" in given:
            _settle_user(given, unknown)
        if unknown and isinstance(clock := given.get("ts"), str) and _CLOCK_TIME.fullmatch(clock):
            day = next((name for name in unknown if name.lower() == "date"), None)
            given["ts"] = f"{unknown.pop(day)} {clock}" if day else clock
        return given, unknown

    def _read(self, given: dict[str, Any]) -> dict[str, Any]:
        fields: dict[str, Any] = dict(self._defaults)
        for name, value in given.items():
            try:
                fields[name] = self._readers[name](value)
            except ValueError as error:
                raise RefusedError(f"{name} {error}") from None
        scope = self._scope
        for kind, bound in (("project", scope.given_project), ("agent", scope.agent), ("user", scope.user)):
            if kind not in fields:
                if bound:
                    fields[kind] = bound
            elif not is_name(fields[kind]):
                raise RefusedError(f"{kind} must be a printable name, not {quote(fields[kind])}")
            elif private.without(fields[kind]) != fields[kind]:
                raise RefusedError(f"its {kind} is marked private, and so cannot be stored")
            elif bound and fields[kind] != bound:
                raise ScopeError(f"its {kind} {quote(fields[kind])} conflicts with the {kind} given, {quote(bound)}")
        return fields

    def _event(self, given: dict[str, Any], unknown: dict[str, Any], origin: int | None) -> Proposal | Echo:
        fields, ceiling, held = self._read(given), restoring.ceiling(unknown), restoring.was_held(unknown)
        if self._scope.source:
            fields["source"] = self._scope.source
            fields.pop("recorded_at", None)  # only an import may say when an event arrived
        if "raw_text" not in fields and "action" not in fields:
            keys = f"; its keys are {quote([*given, *unknown])}" if given or unknown else ""
            raise RefusedError(f"it has neither raw_text (or text, content) nor action{keys}")
        if "raw_text" in fields and not self._verbatim:
            fields["raw_text"] = fence.strip(fields["raw_text"]) or None
            if not fields["raw_text"] and "action" not in fields:
                return Echo(fields.get("id"))
        is_logged_failure = False
        if unknown or "meta" in fields:
            is_logged_failure = structured.level_in(fields.get("meta", {}) | unknown) in levels.FAILURES
            fields["meta"] = self._meta(fields.get("meta", {}), unknown)
        if not self._verbatim and private.remove(fields):
            fields = {name: value for name, value in fields.items() if value is not None}
            if "raw_text" not in fields and "action" not in fields:
                return Echo(fields.get("id"), private=True)
        if repositories.is_path(repo := fields.get("repo", "")):
            checkout = self._checkout_of(repo)
            fields |= {"repo": repositories.name_of(checkout), "repo_path": checkout}
        fields.setdefault("project", self._scope.project)
        fields.setdefault("source", Event._field_defaults["source"])
        _check_characters(fields)
        redacted = screening.redact(fields) if self._redacting else 0
        sign = outcomes.sign(fields.get("outcome"), fields.get("exit_code"))
        if not sign and (outcomes.reports_error(fields.get("result")) or is_logged_failure):
            sign = -1
        event = self._keyed(fields, sign, origin)
        withheld: tuple[Passage, ...] = ()
        screened = screening.screen(event, redacted) if self._screening else Screening()
        if screened.injection and (split := passages.split(event, redacted)):
            event = self._keyed(fields | split.fields, sign, origin)
            screened, withheld = split.screened, split.passages
        # An export may hold what a review approved, and a front end speaks for all of its users.
        if "recorded_at" in fields or self._scope.source:
            screened = screened._replace(relayed=True)
        defaulted = frozenset(self._defaults.keys() - given.keys())
        timed, recorded = "ts" in fields, "recorded_at" in fields
        return Proposal(
            event, timed, recorded, screened, withheld=withheld, defaulted=defaulted, trust_ceiling=ceiling, held=held
        )

    def _keyed(self, fields: dict[str, Any], sign: int, origin: int | None) -> Event:
        digest = _digest(fields)
        content_key = _content_key(digest, fields)
        from_file = origin is not None and "ts" not in fields and "id" not in fields
        origin_key = key(f"origin {origin} {content_key}") if from_file else None
        return Event(**fields, sign=sign, digest=digest, content_key=content_key, origin_key=origin_key)

    def _meta(self, meta: dict[str, Any], unknown: dict[str, Any]) -> str | None:
        meta = _joined(meta, unknown)
        if values.depth_exceeds(meta, self._limits.max_depth - 1):  # or its export could not be read back
            raise RefusedError(f"its meta is nested over {self._limits.max_depth} levels deep; see ingest.max_depth")
        try:
            return values.encode(meta) if meta else None
        except ValueError as error:
            raise RefusedError(f"meta {error}") from None

    def _note(self, kind: str, given: dict[str, Any], unknown: dict[str, Any], origin: int | None) -> Note:
        """Its project and time are empty where the record gave none."""
        if self._scope.source and kind != "reward":
            raise RefusedError(f"a {kind} line cannot come in this way; the operator can add it by command")
        envelope = self._read({name: given.pop(name) for name in _ENVELOPE if name in given})
        if kind == "reward" and "episode" in envelope:
            given.setdefault("episode", envelope["episode"])
        try:
            note = notes.read(kind, given | {name: value for name, value in unknown.items() if name.lower() != "type"})
        except ValueError as error:
            raise RefusedError(str(error)) from None
        _check_characters(fields := note._asdict())
        if private.remove(fields) and note.target and not fields["target"]:
            raise RefusedError(f"what this {kind} is about is marked private")
        if self._redacting:
            screening.redact(fields)
        note = Note(**fields)
        note = note._replace(project=envelope.get("project", ""), agent=envelope.get("agent"), at=envelope.get("ts", 0))
        if origin:
            as_stored = repr(note).removesuffix(", user=None)")  # stored keys are of a note without that field
            note = note._replace(origin_key=key(f"{origin} {as_stored})"))
        return note._replace(user=envelope.get("user"))


def passage_event(passage: Passage, origin: Event) -> Event:
    """With the keys that it would get if it were exported and read again."""
    event = passages.as_event(passage, origin)
    fields = event._asdict()
    digest = _digest(fields)
    return event._replace(digest=digest, content_key=_content_key(digest, fields))


def with_user(proposal: Proposal, user: str) -> Proposal:
    """As if its record had named the user."""
    event = proposal.event._replace(user=user)
    fields = event._asdict() | {"ts": event.ts if proposal.timed else None}
    digest = _digest(fields)
    return proposal._replace(event=event._replace(digest=digest, content_key=_content_key(digest, fields)))


def _digest(fields: dict[str, Any]) -> int:
    """The user and the repository count as parts of `meta`, where format 1 had them, so its records are known."""
    if fields.get("meta") in _LEVEL_AS_META.values():  # which was read from the rest
        fields = fields | {"meta": None, "outcome": None}
    given = {"repo": fields.get("repo_path") or fields.get("repo"), "branch": fields.get("branch")}
    moved = {name: value for name, value in given.items() if value}
    if moved or fields.get("user"):
        meta = json.loads(fields.get("meta") or "{}")
        if (user := fields.get("user")) and users.named_in(meta) != user:
            moved["user"] = user
        fields = fields | {"meta": values.encode(_joined(meta, moved))}
    return key("\0".join(f"{name}={value!r}" for name in _CONTENT if (value := fields.get(name)) is not None))


def _joined(meta: dict[str, Any], unknown: dict[str, Any]) -> dict[str, Any]:
    for name, value in unknown.items():
        while meta.get(name, value) != value:
            name += "_"
        meta[name] = value
    return meta


def _content_key(digest: int, fields: dict[str, Any]) -> int:
    return key(f"content {digest} {fields.get('ts')} {fields.get('episode', '')}")


def _is_blank(field: str, value: object) -> bool:
    if isinstance(value, str):
        return not value.strip()
    return value is None or (field == "raw_text" and value == [])


def _settle_user(given: dict[str, Any], unknown: dict[str, Any]) -> None:
    """Put the user, however it was named, under `user`. Any other form of it stays as it came, for `meta`."""
    stated, meta = given.pop("user", None), given.get("meta")
    if users.is_opaque(given.get("source"), meta):
        meta = None
    user = users.by_id(unknown) or users.name(stated) or (users.by_id(meta) if isinstance(meta, dict) else None)
    if stated is not None and stated != user:
        if user is None:
            raise RefusedError(f"user must be a name or an id, not {quote(stated)}")
        unknown["user"] = stated
    if user:
        given["user"] = user


def _check_characters(fields: dict[str, Any]) -> None:
    for name, value in fields.items():
        text = "".join(value) if isinstance(value, list) else value
        if isinstance(text, str) and not text.isascii():
            try:
                text.encode()
            except UnicodeEncodeError:
                raise RefusedError(f"{name} holds half of a surrogate pair, which is not text") from None
