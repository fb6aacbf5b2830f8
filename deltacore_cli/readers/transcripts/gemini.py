"""Gemini CLI's sessions: one document, or a log in which a message is written again each time that it grows."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from deltacore_cli.core import regex
from deltacore_cli.readers.shell.outcome import INTERRUPTED, NOT_RUN
from deltacore_cli.readers.transcripts import anthropic, results
from deltacore_cli.readers.transcripts.prompts import PromptIds, element, without_asides
from deltacore_cli.readers.transcripts.steps import (
    Call,
    Entry,
    Format,
    Heading,
    Json,
    Location,
    Result,
    Turn,
    Unread,
    fingerprint,
    first,
    listed,
    members,
    objects,
    string,
    time_of,
)

_SPEAKERS = {"user": "user", "gemini": "assistant"}
_HOST_MESSAGES = ("info", "warning", "error")
_EDITS = ("$set", "$patch", "$rewindTo")
_ENDED = ("success", "error", "cancelled")
END_OF_SUMMARY = "</state_snapshot>"
_HOST_TEXT = regex.lazy(
    r"<session_context>|This is the Gemini CLI\. We are setting up|I ran the following shell command:\n"
    r"|(?:(?:System: )?Please continue\.|Got it\. Thanks for the (?:additional )?context!|[/?][\w:.-]*+)$"
)
_STEERING = ("User steering update:\n", "User hints:\n")
_REFERENCED_FILES = "--- Content from referenced files ---"
_WORKSPACE = regex.lazy(r"(?:\*\*Workspace Directories:\*\*\n  - |currently working in the directory: )(.++)")
_SHELL_FOOTER = regex.lazy(r"(Exit Code|Signal|Background PIDs|Process Group PGID): (.*+)")
_NUMBER = regex.lazy(r"-?\d{1,10}")
_NOT_RUN = regex.lazy(r"User denied|User did not allow|denied by policy|execution blocked|before it could start")


class Gemini(Format):
    def __init__(self, path: Path | None = None) -> None:
        super().__init__(path)
        self._session = ""
        self._location = _project(path)
        self._is_subagent = False
        self._prompt_ids = PromptIds()
        self._told: set[str] = set()  # the ids of steps
        self._said: set[str] = set()  # fingerprints of texts
        self._retelling = False  # after a summary, the last messages are written again under new ids

    @staticmethod
    def recognises(value: Json) -> bool:
        has_replies = any(message.get("type") == "gemini" for message in objects(value.get("messages")))
        return "sessionId" in value and ("projectHash" in value or has_replies)

    def accepts(self, value: Json) -> bool:
        is_message = {"id", "type", "content"} <= value.keys()
        return is_message or self.recognises(value) or not value.keys().isdisjoint(_EDITS)

    def read(self, value: Json) -> Iterator[Entry]:
        """A patch or a rewind edits what the model is sent. What was said and run has happened."""
        update = members(value.get("$set"))
        if self.recognises(value):
            self._session = string(value["sessionId"]).strip()
            self._is_subagent = value.get("kind") == "subagent"
            self._locate(string(next(iter(listed(value.get("directories"))), "")))
        for message in [value] if "type" in value else listed((update or value).get("messages")):
            yield from self._message(members(message), is_history=bool(update))
        if "messages" in update or "$patch" in value:
            self._retelling = False

    def _locate(self, folder: str) -> None:
        if not self._location.folder:
            self._location = self._location._replace(folder=folder.strip())

    def _message(self, message: Json, *, is_history: bool) -> Iterator[Entry]:
        kind, content = string(message.get("type")), first(message, "displayContent", "content")
        if kind not in _SPEAKERS:
            yield from () if kind in _HOST_MESSAGES else [Unread(1)]
            return
        text = "".join(block for block in anthropic.blocks(content) if isinstance(block, str)).strip()
        if _HOST_TEXT.match(text) and (workspace := _WORKSPACE.search(text)):
            self._locate(workspace[1])
        if text.endswith(END_OF_SUMMARY) or message.get("model"):
            self._retelling = not message.get("model")
        yield Heading(self._session, location=self._location)
        id = string(message.get("id"))
        turn = self._turn(message, text, may_be_copy=is_history or self._retelling)
        calls = [self._call(call, id) for call in objects(message.get("toolCalls"))]
        yield [step for step in (turn, *calls) if step]
        if unknown := anthropic.unknown(content):
            yield Unread(unknown)

    def _turn(self, message: Json, text: str, *, may_be_copy: bool) -> Turn | None:
        id, actor = string(message.get("id")), _SPEAKERS[message["type"]]
        words = text if message.get("model") else typed(text)
        mark = fingerprint(actor, words)
        if not words or (may_be_copy and mark in self._said) or not self._is_new(id):
            return None
        self._said.add(mark)
        if actor == "assistant" or self._is_subagent:  # whose user is the agent that started it
            return Turn("assistant", words, time_of(message), id)
        return Turn("user", words, time_of(message), id, self._prompt_ids.next(self._session, words))

    def _call(self, call: Json, message_id: str) -> Call | None:
        call_id, name, status = (string(call.get(field)) for field in ("id", "name", "status"))
        id = f"gemini-{fingerprint(self._session, call_id or call, message_id)}"
        if not (status in _ENDED or call.get("result")) or not self._is_new(id):
            return None
        result = ended(name, _response(call), status)
        return Call(call_id, name, call.get("args"), result, awaited=False, ts=time_of(call), event_id=id)

    def _is_new(self, id: str) -> bool:
        is_new = not id or id not in self._told
        self._told.add(id)
        return is_new


def typed(prompt: str) -> str:
    """The user's words in a prompt, without the files that it names."""
    text = without_asides(prompt.partition(_REFERENCED_FILES)[0])
    if text.startswith(_STEERING):
        return element(text, "user_input") or ""
    return "" if _HOST_TEXT.match(text) or text.endswith(END_OF_SUMMARY) else text


def ended(tool: str, response: object, status: str = "") -> Result:
    """The result of a call, from what the model was sent. The status of a command that failed is `success`."""
    fields = members(response)
    content = results.shown(first(fields, "error", "output") if fields.keys() & {"error", "output"} else response)
    text = string(content)
    if text.startswith("<untrusted_context>"):
        content = text = element(text, "untrusted_context") or ""
    failed = status == "error" or bool(fields.get("error"))
    if (failed or status == "cancelled") and _NOT_RUN.search(text[:200]):
        return Result("", content, stopped=NOT_RUN)
    if status == "cancelled" or text.startswith("Command was cancelled by user"):
        return Result("", None, stopped=INTERRUPTED)
    if tool == "run_shell_command" and text.startswith(("Output: ", "Command: ")):
        return _shell_result(text, failed=failed)
    return Result("", content, failed if failed or tool != "run_shell_command" else None)


def _response(call: Json) -> object:
    """Its result may also hold media, and the responses to calls that were made with it."""
    for part in objects(call.get("result")):
        answer = members(part.get("functionResponse"))
        if answer and answer.get("id") in (call.get("id"), None):
            return answer.get("response")
    return call.get("result")


def _shell_result(report: str, *, failed: bool) -> Result:
    lines, footer = report.rstrip().split("\n"), {}
    while lines and (field := _SHELL_FOOTER.fullmatch(lines[-1])) and field[1] not in footer:
        footer[field[1]] = field[2]
        lines.pop()
    printed = "\n".join(["", *lines]).partition("\nOutput: ")[2].removesuffix("\nError: (none)")
    code = int(footer["Exit Code"]) if _NUMBER.fullmatch(footer.get("Exit Code", "")) else None
    killed = footer.get("Signal", "(none)") not in ("(none)", "0")
    return Result("", "" if printed == "(empty)" else printed, failed or killed, code)


def _project(path: Path | None) -> Location:
    """The host notes its folder beside `chats`. Older versions gave only a hash of that."""
    for folder in path.parents[:2] if path else ():
        if folder.name == "chats":
            with suppress(OSError):
                return Location((folder.parent / ".project_root").read_text(errors="replace").strip())
            return Location(label=folder.parent.name)
    return Location()
