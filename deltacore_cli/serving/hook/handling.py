"""What the hook does at each moment.

Prompts and calls are stored as they happen, so that a check knows the turn so far. All else that was said is read
from the host's transcript when a turn ends. Both give a step the same id, so neither stores it twice.
"""

import json
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from deltacore_cli.engine import DeltaCore
from deltacore_cli.readers.transcripts import calls
from deltacore_cli.serving.hook import recording, replies, sessions
from deltacore_cli.serving.hook.dialects.dialect import Dialect
from deltacore_cli.serving.hook.request import Moment, Reply, Request

_READ_AT_ONCE = 2 << 20  # bytes; a longer transcript is read in the background


class Hook(Struct, frozen=True, kw_only=True):
    store: DeltaCore
    project: str | None = None
    agent: str | None = None
    user: str | None = None
    dialect: Dialect
    in_background: Callable[[list[str]], None]  # starts one of our commands
    hears_turns_end: bool = True  # the first release's settings have no hook for it

    def reply(self, request: Request) -> Reply | None:
        if request.moment not in self.dialect.takes_context:
            return None
        reader = (str(self.store.path), self.project, self.agent, self.user)
        return replies.reply(self._memory(), request, sessions.Told(request.session, *reader, request.compacted))

    def record(self, request: Request) -> None:
        match request.moment:
            case Moment.SESSION_START:
                self._sleep_if_due()
            case Moment.PROMPT if not self._is_prompt_left_to_transcript(request):
                recording.prompt(self._memory(), request)
            case Moment.AFTER_CALL if request.call and (event := calls.event(request.call)):
                recording.call(self._memory(), request, event, request.call.event_id)
            case Moment.TURN_END | Moment.SESSION_END:
                self._catch_up(request)
                if self._is_answer_unwritten(request):
                    recording.answer(self._memory(), request)
                self._sleep_if_due()
            case Moment.BEFORE_COMPACTION | Moment.AFTER_COMPACTION:
                self._catch_up(request)
                self._note_compaction(request)

    def _memory(self, *, bound: bool = True) -> DeltaCore:
        source = self.dialect.host if bound else None
        return self.store.scoped(project=self.project, agent=self.agent, user=self.user, source=source)

    def _is_prompt_left_to_transcript(self, request: Request) -> bool:
        """Only that can tell who wrote a doubtful prompt, or count the repeats that the hook has not heard."""
        if not self.hears_turns_end:
            return False
        is_doubtful = request.text.startswith(self.dialect.doubtful_openings)
        return is_doubtful or _is_written(request.transcript, request.text, whole=True)

    def _is_answer_unwritten(self, request: Request) -> bool:
        if request.transcript is None:
            return True
        last_line = request.text.strip().rpartition("\n")[2]  # the request joins the parts of an answer
        return self.dialect.writes_late and not _is_written(request.transcript, last_line, whole=False)

    def _catch_up(self, request: Request) -> None:
        """Exactly as an import would."""
        host, transcript = self.dialect.host, request.transcript
        if transcript is None:
            return
        if transcript.stat().st_size <= _READ_AT_ONCE:
            self._memory(bound=False).ingest_files(transcript, format=host, source=host, defer_embedding=True)
        else:
            scope = {"project": self.project, "agent": self.agent, "user": self.user}
            options = {"store": self.store.path, "format": host, "source": host, **scope}
            words = [f"--{name}={value}" for name, value in options.items() if value is not None]
            self.in_background(["ingest", "--defer-embedding", *words, str(transcript)])

    def _note_compaction(self, request: Request) -> None:
        if request.session and (newest := self._memory().query(episode=request.session, k=1).results):
            sessions.note_compaction(request.session, newest[0].ts)

    def _sleep_if_due(self) -> None:
        self.in_background(["sleep", "--if-due", f"--store={self.store.path}"])


def _is_written(transcript: Path | None, text: str, *, whole: bool) -> bool:
    """Whether a transcript has the text: as a whole string of JSON, or as a part of one."""
    if transcript is None:
        return False
    content = transcript.read_bytes()
    strings = (json.dumps(text, ensure_ascii=escaped).encode() for escaped in (False, True))
    return any((string if whole else string[1:-1]) in content for string in strings)
