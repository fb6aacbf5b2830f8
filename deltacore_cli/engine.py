"""DeltaCore: the facade that every front end calls. Each method hands its work to one stage."""

from __future__ import annotations

import os
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from copy import copy
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Concatenate, ParamSpec, overload

from deltacore_cli.core import bounds, settings
from deltacore_cli.core.bounds import Time
from deltacore_cli.core.errors import UsageError
from deltacore_cli.core.scope import Scope
from deltacore_cli.core.settings import Value
from deltacore_cli.core.times import Calendar, machine_zone
from deltacore_cli.core.workspace import Workspace, read_clock
from deltacore_cli.recall.query import Query, checked
from store_format import location
from store_format.errors import StoreError
from store_format.store import Store

if TYPE_CHECKING:
    from threading import Event

    from deltacore_cli.beliefs.beliefs import Belief
    from deltacore_cli.checking.judgement import Judgement
    from deltacore_cli.core.documents import Document, NoteLine
    from deltacore_cli.episodes.summaries import EpisodeSummary
    from deltacore_cli.erasure.certificates import Certificate
    from deltacore_cli.erasure.report import ErasureReport, Findings, Omissions
    from deltacore_cli.inspection.audit import LedgerEntry
    from deltacore_cli.inspection.briefing import Brief
    from deltacore_cli.inspection.briefing.reminders import Reminders
    from deltacore_cli.inspection.lineage import Node
    from deltacore_cli.inspection.monitor import Status
    from deltacore_cli.inspection.overview import Overview
    from deltacore_cli.inspection.profile import Profile
    from deltacore_cli.intake.lifecycle import Validated
    from deltacore_cli.intake.oversight import Ballot, Reviewed, Withdrawn
    from deltacore_cli.intake.report import Ack, IngestReport
    from deltacore_cli.intake.rewards import RewardReport
    from deltacore_cli.news.records import News
    from deltacore_cli.recall.fixes import Fix
    from deltacore_cli.recall.packet import Memory, Packet
    from deltacore_cli.schemas.history import SchemaVersion
    from deltacore_cli.sleep.repair import CheckReport
    from deltacore_cli.sleep.report import SleepReport
    from deltacore_cli.trust.canaries import Canary
    from deltacore_cli.trust.security import Incident, Selection, Source

Input = str | os.PathLike[str] | BinaryIO
Arguments = ParamSpec("Arguments")


def _takes_options_of(
    record: Callable[Arguments, Query],
) -> Callable[[Callable[..., Packet]], Callable[Concatenate[DeltaCore, Arguments], Packet]]:
    """Give a method the arguments of a record, for type checkers and for `help`."""

    def decorate(method: Any) -> Any:
        itself = Parameter("self", Parameter.POSITIONAL_OR_KEYWORD)
        method.__signature__ = Signature([itself, *signature(record).parameters.values()], return_annotation="Packet")
        return method

    return decorate


class DeltaCore:
    """One store, seen from one scope. It holds no lock between calls, and sees other writers at once.

    `store` is found as the command finds it. `now` is a time, or a function that gives one. Warnings go to
    `on_warning`, or else to Python's `warnings`. With `source`, every event has that source whatever it claims, and
    `ingest` takes only events and rewards: give it when the events come from a model or over a wire. With
    `scheduler`, the address of a Dask cluster, bulk work runs on its workers.
    """

    def __init__(
        self,
        store: str | os.PathLike[str] | None = None,
        *,
        project: str | None = None,
        agent: str | None = None,
        user: str | None = None,
        source: str | None = None,
        now: Time | Callable[[], Time] | None = None,
        create: bool = False,
        on_warning: Callable[[str], None] | None = None,
        scheduler: str | None = None,
    ) -> None:
        scope = Scope(project, agent, user, source)
        self.path, exists = location.locate(store)
        if not exists and not create:
            raise StoreError(f"there is no store at {self.path}; make one with `deltacore init`, or give --store")
        self._workspace = Workspace(self.path, scope, now, on_warning)
        if scheduler is not None:
            from deltacore_cli.core.cluster.remote import Cluster

            self._workspace.pool = Cluster(scheduler, self.path, self._workspace.warn)
        self.created = False
        if create:
            zone = "UTC" if exists else machine_zone()
            self.created = Store.create(self.path, settings.for_new_store(zone), read_clock(now, Calendar(zone)))

    def scoped(
        self,
        *,
        project: str | None = None,
        agent: str | None = None,
        user: str | None = None,
        source: str | None = None,
    ) -> DeltaCore:
        """The same open store, from the scope given here alone. It opens no file again, so make one for each user."""
        other = copy(self)
        other._workspace = self._workspace.within(Scope(project, agent, user, source))
        return other

    def ingest(
        self,
        events: Mapping[str, Any] | Iterable[Mapping[str, Any]],
        *,
        defer_embedding: bool = False,
        keep_repeats: bool = False,
        episode: str | None = None,
        source: str | None = None,
        entity: str | None = None,
        actor: str | None = None,
        on_ack: Callable[[list[Ack]], None] | None = None,
    ) -> IngestReport:
        """Store one event or many. A bad one is counted and named in the report, and the rest are kept."""
        from deltacore_cli.intake.pipeline import Defaults, Options, Pipeline

        if isinstance(events, str | bytes | os.PathLike):
            raise UsageError("ingest takes events as dictionaries; for a file, call ingest_files")
        options = Options(defer_embedding, keep_repeats, Defaults(episode, source, entity, actor), on_ack)
        pipeline = Pipeline(self._workspace, options)
        pipeline.read_objects([events] if isinstance(events, Mapping) else events)
        return pipeline.report

    def ingest_files(
        self,
        *inputs: Input,
        format: str = "auto",
        encoding: str | None = None,
        defer_embedding: bool = False,
        keep_repeats: bool | None = None,
        episode: str | None = None,
        source: str | None = None,
        entity: str | None = None,
        actor: str | None = None,
        on_ack: Callable[[list[Ack]], None] | None = None,
        stop: Event | None = None,
        on_progress: Callable[[str, int, int | None], None] | None = None,
    ) -> IngestReport:
        """Store the events of paths or open binary files. Setting `stop` commits what was read, and returns.

        `on_progress` is told what is being done, how much of it, and of how much.
        """
        from deltacore_cli.intake.pipeline import Defaults, Options, Pipeline

        defaults, show = Defaults(episode, source, entity, actor), on_progress or (lambda *_: None)
        options = Options(defer_embedding, keep_repeats, defaults, on_ack, stop, show=show)
        pipeline = Pipeline(self._workspace, options)
        pipeline.read_files(inputs, str(format).lower(), encoding)
        return pipeline.report

    @_takes_options_of(Query)
    def query(self, text: str | None = None, **options: object) -> Packet:
        """Recall what best answers `text`. Without it, list what the filters match, newest first."""
        from deltacore_cli.recall.search import search

        return search(self._workspace, checked({"text": text, **options}))

    def query_batch(self, requests: Iterable[Mapping[str, Any]]) -> Iterator[Packet | UsageError]:
        """For each request, a dictionary of the arguments of `query`: its packet, or why it is refused."""
        from deltacore_cli.recall.batch import answers

        self._workspace.pool.connect()
        return answers(self._workspace, requests)

    def reward(
        self,
        value: float | str,
        *,
        episode: str | None = None,
        decay: float | None = None,
        causal: str | Sequence[str] | None = None,
        memory: str | Sequence[str] | None = None,
    ) -> RewardReport:
        """Say how an episode went; by default the latest that has no reward. A second reward replaces the first."""
        from deltacore_cli.episodes import names
        from deltacore_cli.intake.rewards import reward

        episode = None if episode is None else names.meant(self._workspace.view(), episode)
        return reward(self._workspace, value, episode, decay, self._ids(causal), self._ids(memory))

    def sleep(
        self,
        *,
        phase: str = "auto",
        if_due: bool = False,
        dry_run: bool = False,
        on_progress: Callable[[str, int, int | None], None] | None = None,
    ) -> SleepReport:
        """Learn from the whole store. `on_progress` is told what is being done, how much of it, and of how much."""
        from deltacore_cli.sleep.cycle import sleep

        report = sleep(self._workspace, phase, on_progress or (lambda *_: None), if_due=if_due, dry_run=dry_run)
        if report.phases and not dry_run:
            from deltacore_cli.inspection.briefing.rehearsal import rehearse  # mostly, no sleep is due

            rehearse(self._workspace)
        return report

    def forget(
        self,
        subject: str | None = None,
        *,
        alias: str | Sequence[str] | None = None,
        id: str | Sequence[str] | None = None,
        episode: str | Sequence[str] | None = None,
        user: str | None = None,
        certificate: str | None = None,
        until: Time | None = None,
        whole_episodes: bool = False,
        mentions_only: bool = False,
        scope: str = "verified",
        requester: str | None = None,
        dry_run: bool = False,
        on_progress: Callable[[str, int, int | None], None] | None = None,
    ) -> ErasureReport:
        """Erase events, and all that they taught: in every project, unless this object was given one.

        `user` alone erases all that is that user's. `certificate` finishes an erasure that left personal details.
        `until` erases all the scope's events up to a time or an age.
        """
        from deltacore_cli.erasure import forgetting, target
        from deltacore_cli.inspection.targets import spelled_out

        listed = (_listed(alias), _listed(id), _listed(episode))
        last = target.deadline(until, self._workspace.settings.calendar, self._workspace.now())
        wanted = target.Target.of(self._workspace.scope, subject, *listed, user, certificate, last)
        wanted = spelled_out(self._workspace, wanted)
        request = forgetting.Request.of(wanted, scope, whole_episodes, mentions_only, requester)
        return forgetting.forget(self._workspace, request, on_progress or (lambda *_: None), dry_run=dry_run)

    def check(
        self,
        text: str | Mapping[str, Any] | None = None,
        *,
        action: str | None = None,
        args: Mapping[str, Any] | None = None,
        entity: str | None = None,
        episode: str | None = None,
        repo: str | None = None,
        history: Iterable[Mapping[str, Any]] | None = None,
    ) -> Judgement:
        """Judge an action, given in parts or as a whole event. `history` has its episode's events not yet ingested."""
        from deltacore_cli.checking.judging import check

        parts = {"action": action, "args": args and dict(args), "entity": entity, "episode": episode, "repo": repo}
        record = dict(text) if isinstance(text, Mapping) else {"text": text}
        return check(
            self._workspace, record | {name: part for name, part in parts.items() if part is not None}, history
        )

    def fix(self, error: str, *, repo: str | None = None, guess: bool = True) -> Fix:
        """What resolved this same error before, or else a guess. `error` is a failed call's output, or a part of it."""
        from deltacore_cli.recall.fixes import fix

        return fix(self._workspace, error, repo, guess=guess)

    def brief(self, *, repo: str | None = None, budget: int | None = None) -> Brief:
        """What a colleague would say on the first morning, within about `budget` tokens."""
        from deltacore_cli.inspection.briefing import brief

        return brief(self._workspace.view(narrow=True), repo, budget)

    def known_repo(self, folder: str | os.PathLike[str]) -> str | None:
        """The repository around a folder, if any event is from it."""
        from deltacore_cli.inspection.briefing import known_repo

        return known_repo(self._workspace.view(), os.fspath(folder))

    def remind(
        self,
        prompt: str,
        *,
        repo: str | None = None,
        branch: str | None = None,
        episode: str | None = None,
        since: Time | None = None,
        told: Container[str] = (),
        k: int = 3,
    ) -> Reminders:
        """The few memories that help with a prompt, which are usually none.

        What `episode` said after `since`, and the ids in `told`, are in the model's context already, and are left out.
        """
        from deltacore_cli.inspection.briefing.reminding import remind

        return remind(self._workspace, prompt, repo, episode, self._time("since", since), told, k, branch=branch)

    def rule_list(self, *, include_all: bool = False) -> list[Memory]:
        """Those in force or in review, strongest first; with `include_all`, candidates and retired ones too."""
        from deltacore_cli.inspection.lookup import listed_rules

        return listed_rules(self._workspace, everything=include_all)

    def rule_add(
        self,
        type: str,
        text: str,
        *,
        keyword: str | Sequence[str] | None = None,
        action: str | None = None,
        after: str | None = None,
        priority: int | None = None,
    ) -> Memory:
        from deltacore_cli.rules import rulebook, writing

        line = writing.addition(self._workspace.scope, type, text, _listed(keyword), action, after, priority)
        added = self._write_rule(line)
        if caveat := writing.caveat(rulebook.get(self._workspace.view(), line.id)):
            self._workspace.warn(caveat)
        return added

    def rule_adopt(
        self,
        type: str,
        text: str,
        *,
        keyword: str | Sequence[str] | None = None,
        action: str | None = None,
        after: str | None = None,
    ) -> Memory:
        """Add a rule that an agent sets for itself. It only cautions, and only that agent, so a model may call this."""
        from deltacore_cli.rules.writing import agents_addition

        return self._write_rule(agents_addition(self._workspace.view(), type, text, _listed(keyword), action, after))

    def rule_approve(self, id: str) -> Memory:
        from deltacore_cli.rules.writing import decision

        return self._write_rule(decision(self._workspace.view(), self._id(id), "approve"))

    def rule_retire(self, id: str) -> Memory:
        from deltacore_cli.rules.writing import decision

        return self._write_rule(decision(self._workspace.view(), self._id(id), "retire"))

    def profile(self, actor: str | None = None) -> Profile:
        """Of an actor or, with none, of the user."""
        from deltacore_cli.inspection import profile

        view = self._workspace.view(narrow=True)
        return profile.of_reader(view) if actor is None else profile.profiles(view, actor)[0]

    def profiles(self) -> list[Profile]:
        """Of the twenty most active actors."""
        from deltacore_cli.inspection.profile import profiles

        return profiles(self._workspace.view(narrow=True), None)

    def belief(self, entity: str, *, as_of: Time | None = None, history: bool = False) -> Belief:
        """What is believed of an entity. Raises NotFoundError if no state of it was observed."""
        from deltacore_cli.inspection.lookup import believed

        return believed(self._workspace, str(entity), self._time("as-of", as_of), history=history)[0]

    def beliefs(self, *, as_of: Time | None = None, history: bool = False) -> list[Belief]:
        from deltacore_cli.inspection.lookup import believed

        return believed(self._workspace, None, self._time("as-of", as_of), history=history)

    def alias(self, entity: str, names: str | Sequence[str]) -> None:
        """Say that other names mean this entity."""
        from deltacore_cli.intake.lifecycle import alias

        alias(self._workspace, entity, _listed(names))

    def validate(self, id: str, status: str, *, by: str | None = None) -> Validated:
        """Mark an event or schema as validated, disputed or superseded, or an event as outdated `by` another."""
        from deltacore_cli.intake.lifecycle import validate

        return validate(self._workspace, self._id(id), status, by and self._id(by))

    def schema_list(
        self, *, limit: int | None = None, include_synthetic: bool = False, include_deltas: bool = False
    ) -> list[Memory]:
        """Written schemas first, then those that tell most."""
        from deltacore_cli.inspection.lookup import schemas

        return schemas(self._workspace, limit, synthetic=include_synthetic, all_events=include_deltas)

    def schema_put(self, *, pattern: str | None = None, decision: str | None = None, id: str | None = None) -> Memory:
        from deltacore_cli.schemas.writing import put

        return self._write_schema(put(self._workspace, pattern, decision, id and self._id(id)))

    def schema_compose(self, ids: Sequence[str], *, form: str = "sequence") -> Memory:
        from deltacore_cli.schemas.writing import compose

        return self._write_schema(compose(self._workspace, self._ids(ids), str(form).lower()))

    def schema_history(self, id: str) -> list[SchemaVersion]:
        from deltacore_cli.schemas.history import revisions

        return [revision.version for revision in revisions(self._workspace, self._id(id))]

    def schema_rollback(self, id: str, version: int | None = None) -> Memory:
        from deltacore_cli.schemas.writing import rollback

        return self._write_schema(rollback(self._workspace, self._id(id), version))

    def add_priors(self, domain: str) -> list[Memory]:
        """Add a domain's starter schemas, unless they are there."""
        from deltacore_cli.intake import journal
        from deltacore_cli.schemas.catalogue import Catalogue
        from deltacore_cli.schemas.writing import of_priors

        lines, catalogue = of_priors(self._workspace, str(domain).lower()), self._workspace.view().derived(Catalogue)
        journal.write(self._workspace, *(line for line in lines if not catalogue.find(line.id)))
        return self._schemas(line.id for line in lines)

    def review_list(
        self,
        *,
        source: str | None = None,
        of_user: str | None = None,
        since: Time | None = None,
        until: Time | None = None,
        cleared: bool = False,
    ) -> list[Document]:
        """The events that are held, each with the reason. `cleared` keeps those that would not be held now."""
        from deltacore_cli.trust.security import held

        return held(self._workspace, self._held(source, of_user, since, until, cleared))

    @overload
    def review(self, id: str, decision: str, *, of_user: str | None = None) -> Reviewed: ...
    @overload
    def review(self, id: list[str], decision: str, *, of_user: str | None = None) -> list[Reviewed]: ...
    def review(self, id: str | list[str], decision: str, *, of_user: str | None = None) -> Any:
        """Approve or reject one event, or a list of them."""
        from deltacore_cli.intake.oversight import review

        if isinstance(id, str):
            return review(self._workspace, self._ids(id), decision, of_user)[0]
        return review(self._workspace, self._ids(id), decision, of_user)

    def review_all(
        self,
        decision: str,
        *,
        source: str | None = None,
        of_user: str | None = None,
        since: Time | None = None,
        until: Time | None = None,
        cleared: bool = False,
    ) -> list[Reviewed]:
        """Approve or reject all that `review_list` gives for these filters."""
        from deltacore_cli.intake.oversight import review_held

        return review_held(self._workspace, self._held(source, of_user, since, until, cleared), decision)

    def _held(
        self, source: str | None, user: str | None, since: Time | None, until: Time | None, cleared: bool
    ) -> Selection:
        from deltacore_cli.trust.security import Selection

        first, last = self._time("since", since, end=False), self._time("until", until, end=True)
        return Selection(source=source, user=user, since=first, until=last, cleared=cleared)

    def vote(self, id: str, decision: str, *, confidence: float = 1.0) -> Ballot:
        from deltacore_cli.intake.oversight import vote

        return vote(self._workspace, id, decision, confidence)

    def source_list(self) -> list[Source]:
        from deltacore_cli.trust.security import sources

        return sources(self._workspace)

    def source_outcome(self, name: str, verdict: str) -> Source:
        from deltacore_cli.intake.oversight import outcome

        return outcome(self._workspace, name, verdict)

    def source_withdraw(self, name: str, *, since: Time | None = None, by_arrival: bool = False) -> Withdrawn:
        from deltacore_cli.intake.oversight import withdraw

        return withdraw(self._workspace, name, self._time("since", since, end=False), by_arrival=by_arrival)

    def audit_security(self) -> list[Incident]:
        from deltacore_cli.trust.security import incidents

        return incidents(self._workspace)

    def audit_canaries(self) -> list[Canary]:
        """This store's decoys, to watch for in other systems."""
        from deltacore_cli.trust.security import planted_canaries

        return planted_canaries(self._workspace)

    def sql(self, statement: str) -> Iterator[dict[str, Any]]:
        """The rows of one DuckDB SELECT over the scope's tables."""
        from deltacore_cli.inspection.sql import run

        return run(self._workspace, statement)

    @overload
    def show(self, id: str) -> Document: ...
    @overload
    def show(self, id: str, *, around: int) -> list[Document]: ...
    def show(self, id: str, *, around: int | None = None) -> Any:
        """A memory in full, or an event among `around` neighbours on each side. Raises NotFoundError for no such id."""
        from deltacore_cli.inspection import episodes, lookup

        if around is None:
            return lookup.show(self._workspace, self._id(id))
        return episodes.neighbours(self._workspace.view(superseded=True, narrow=True), self._id(id), around)

    def short_ids(self, ids: Iterable[str]) -> dict[str, str]:
        """For each id, a beginning that will do for it."""
        from deltacore_cli.inspection.prefixes import shortened

        return shortened(self._workspace.view(narrow=True), ids)

    def episode_list(
        self, *, since: Time | None = None, until: Time | None = None, repo: str | None = None, k: int = 20
    ) -> list[EpisodeSummary]:
        """Those that were active in the period, newest first."""
        from deltacore_cli.inspection.episodes import listed

        first, last = self._time("since", since, end=False), self._time("until", until)
        return listed(self._workspace.view(narrow=True), first, last, repo, k)

    def episode(self, id: str) -> EpisodeSummary:
        from deltacore_cli.inspection.episodes import summary

        return summary(self._workspace.view(narrow=True), id)

    def episode_show(self, id: str) -> list[Document]:
        """Its events in order of time, as `export` gives them."""
        from deltacore_cli.inspection.episodes import events

        return events(self._workspace.view(narrow=True), id)

    def export(
        self,
        subject: str | None = None,
        *,
        alias: str | Sequence[str] | None = None,
        id: str | Sequence[str] | None = None,
        episode: str | Sequence[str] | None = None,
        user: str | None = None,
        whole_episodes: bool = False,
        mentions_only: bool = False,
        all_projects: bool = False,
        on_omissions: Callable[[Omissions], None] | None = None,
    ) -> Iterator[Document]:
        """Every event and note of the scope, oldest first, in the shape that `ingest` reads.

        With a subject or a `user` it answers an access request: all that `forget` would take, held events and derived
        facts included. What is doubtful is left out, and told to `on_omissions`, or else in a warning.
        """
        from deltacore_cli.inspection import export

        if all(target is None for target in (subject, alias, id, episode, user)):
            if whole_episodes or mentions_only:
                raise UsageError("--whole-episodes and --mentions-only go with --subject or --user")
            return export.everything(self._workspace, all_projects=all_projects)

        from deltacore_cli.erasure import forgetting, target
        from deltacore_cli.inspection import access, targets

        wanted = target.Target.of(self._workspace.scope, subject, _listed(alias), _listed(id), _listed(episode), user)
        wanted = targets.spelled_out(self._workspace, wanted)
        request = forgetting.Request.of(wanted, "verified", whole_episodes, mentions_only, None)
        return access.answer(self._workspace, request, user, on_omissions, all_projects=all_projects)

    def tagged(self, tags: str | Sequence[str]) -> Iterator[Document]:
        """The events that may be recalled and have any of the tags, in order of arrival, as `export` gives them."""
        from deltacore_cli.inspection.tagged import tagged

        return tagged(self._workspace.view(), set(_listed(tags)))

    def monitor(self) -> Status:
        from deltacore_cli.inspection.monitor import status

        return status(self._workspace)

    def news(self, *, since: Time = "24h", k: int = 20) -> list[News]:
        """What logs have never said before, and what has surged; the most pressing first."""
        from deltacore_cli.news import telling

        start = self._time("since", since, end=False) or 0
        return telling.since(self._workspace.view(), start, self._workspace.now(), k)

    def headlines(self) -> list[News]:
        """The last day's few pieces of news with which `monitor` leads."""
        from deltacore_cli.news import telling

        return telling.headlines_of_day(self._workspace.view(), self._workspace.now())

    def overview(self) -> Overview:
        """The status, with growth, the top schemas and rules, the main concepts and the latest security events."""
        from deltacore_cli.inspection.overview import overview

        return overview(self._workspace)

    def audit_why(self, id: str, *, limit: int | None = None) -> Node:
        """The tree from a schema down to its latest `limit` events, or from an event back to its causes."""
        from deltacore_cli.inspection.lineage import why

        return why(self._workspace.view(), self._id(id), limit, self._workspace.settings)

    def audit_log(
        self,
        *,
        limit: int | None = None,
        operation: str | Sequence[str] | None = None,
        since: Time | None = None,
        until: Time | None = None,
    ) -> list[LedgerEntry]:
        """The ledger's latest entries, oldest first."""
        from deltacore_cli.inspection import audit

        start, end = self._time("since", since, end=False), self._time("until", until)
        period = range(-(1 << 63) if start is None else start, 1 << 63 if end is None else end + 1)
        return audit.log(self._workspace, limit, [name.lower() for name in _listed(operation)], period)

    def audit_erasure(self, subject: str, *, alias: str | Sequence[str] | None = None) -> Findings:
        """Decode every file and probe recall, for any trace of a subject."""
        from deltacore_cli.erasure import residue, target

        return residue.audit(self._workspace, target.Target.of(self._workspace.scope, subject, _listed(alias)))

    def audit_certificate(self, id: str) -> Certificate:
        """A certificate of erasure, once the ledger's chain is verified."""
        from deltacore_cli.erasure.certificates import find

        return find(self._workspace, id)

    def backup(self, directory: str | os.PathLike[str]) -> int:
        """Copy the whole store, as of one commit, into a new directory. Returns the bytes copied."""
        from store_format.backup import copy

        if self._workspace.scope.given:
            raise UsageError("a backup is of the whole store; leave out the project, agent and user, or use export")
        return copy(self._workspace.store, Path(directory).expanduser().resolve())

    def audit_check(self, *, deep: bool = False, repair: bool = False) -> CheckReport:
        """Verify every file and the ledger. `repair` first rebuilds what is derived, and sets the rest aside."""
        from deltacore_cli.sleep.repair import check

        return check(self._workspace, deep=deep, repair=repair)

    def config(self) -> dict[str, Value]:
        """Every setting, by its dotted key."""
        return self._workspace.settings.flat()

    def config_get(self, key: str) -> Value:
        return self._workspace.settings.get(key)

    def config_set(self, key: str, value: Value) -> Value:
        """Change a setting, and return its value as stored."""
        if key == "embedding.model":
            from deltacore_cli.models.choice import change_model

            return change_model(self._workspace, value)
        stored = self._workspace.configure(key, value)
        if key == "erasure.retention_days":
            from deltacore_cli.sleep.expiry import announce

            announce(self._workspace)
        return stored

    def _schemas(self, ids: Iterable[str]) -> list[Memory]:
        from deltacore_cli.inspection import lookup
        from deltacore_cli.schemas import history

        return lookup.described(self._workspace, [history.find(self._workspace, id) for id in ids])

    def _write_schema(self, line: NoteLine) -> Memory:
        from deltacore_cli.intake import journal

        journal.write(self._workspace, line)
        return self._schemas([line.id])[0]

    def _write_rule(self, line: NoteLine) -> Memory:
        from deltacore_cli.intake import journal
        from deltacore_cli.recall.rules import described
        from deltacore_cli.rules import rulebook

        journal.write(self._workspace, line)
        view = self._workspace.view()
        return described(view, [rulebook.get(view, line.id)])[0]

    def _id(self, id: str) -> str:
        from deltacore_cli.inspection.prefixes import meant

        return meant(self._workspace.view(), str(id))

    def _ids(self, ids: str | Sequence[str] | None) -> list[str]:
        return [self._id(id) for id in _listed(ids)]

    def _time(self, name: str, time: Time | None, *, end: bool = True) -> int | None:
        return bounds.read(name, time, self._workspace.settings.calendar, self._workspace.now(), end=end)


def _listed(names: str | Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())
