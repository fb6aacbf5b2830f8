"""What a tool gave back, and whether that means that it failed."""

import re
from typing import NamedTuple

from msgspec.structs import replace

from deltacore_cli.core import regex
from deltacore_cli.readers.shell import outcome as shell
from deltacore_cli.readers.transcripts.steps import Json, Result, decoded, first, members, objects, string

_READ = 2000  # characters, at each end
_MEDIA = frozenset({"image", "image_url", "input_image", "audio", "input_file", "document", "computer_screenshot"})
_TEXTS = frozenset({"text", "input_text", "output_text"})
# Only in a harness's own header or trailer: what a command prints may speak of other exit codes.
_EXIT_HEADER = regex.lazy(
    r"(?:(?:Chunk ID|Wall time): .*\n)*"
    r"(?:Error: )?(?:Exit code:? |Process exited with code |<returncode>)(-?\d{1,10})\b"
)
_EXIT_TRAILER = regex.lazy(r"\[(?:The command completed|Command finished) with exit code (-?\d{1,10})\.?\]\s*$")
# What a harness puts around the output.
_PREAMBLE = regex.lazy(
    r"(?:(?:(?:Error: )?Exit code:? -?\d++|(?:Chunk ID|Wall time|Original token count|Total output lines): .*+"
    r"|Process exited with code -?\d++|Output:|<returncode>-?\d++</returncode>|<output>)(?:\n|$))*+"
)
_CLOSING_TAG = "</output>"
_RUNNING = regex.lazy(
    r"(?:(?:Chunk ID|Wall time): .*+\n)*+(?:Process running with session ID|Script running with cell ID)"
    r"|Command (?:is running in background|running in background with ID|moved to background)"
    r"|Command (?:was manually backgrounded|did not complete within its .{1,20} timeout and was moved)"
)
_TIMED_OUT = regex.lazy(
    r"Command was automatically cancelled because it exceeded|The last command <command>"
    r"|The command '[\s\S]{0,10000}' was cancelled because it took more than"
)
_COMPLAINT = regex.lazy(
    r"Error\b(?![ -](?:rates?|counts?|logs?|handling|messages)\b)|ERROR\b|(?:error|fatal|Fatal):"
    r"|[\w.]*(?:Error|Exception)[:(]|Traceback \(most"
    r"|<tool_use_error>|An error occurred|Permission denied|execution error|unsupported call:"
    r"|(?!No |no )(?:[A-Za-z_]+ ){0,2}(?:[Ff]ailed(?::| to | in sandbox| with )|(?:rejected|aborted) by (?:the )?user)"
    r"|Your proposed edit has introduced new syntax error|No replacement was performed|Script failed\n"
    r"|(?:[Cc]ommand|Request) timed out|aborted$|.*\berrors?:\nERROR\b"
)
# A screen of a terminal has no exit code, so the shell's and Python's own complaints stand for one.
_SCREEN = regex.lazy(r"^(?:New Terminal Output|Current Terminal Screen):", re.MULTILINE)
_SCREEN_COMPLAINT = regex.lazy(
    r"^(?:-?(?:ba|z)?sh: .*(?:not found|No such file|Permission denied|syntax error)|Traceback \(most)", re.MULTILINE
)
_FAILED_STATUS = frozenset({"error", "failed", "failure", "declined", "incomplete"})
_ERROR_FIELDS = frozenset({"status", "message", "error_message", "error", "reason", "code", "content", "detail"})


class Verdict(NamedTuple):
    content: object
    outcome: str
    exit_code: int | None


def judge(result: Result, command: str | None = None) -> Verdict:
    """An exit code decides, then the format's own flag, and only then the words. `command` is that of a shell."""
    report = members(decoded(result.content))
    content = shown(_unwrapped(result.content, report))
    text = content.lstrip() if isinstance(content, str) else ""
    exit_code, failed = result.exit_code, result.failed
    if exit_code is None and failed is not False:
        exit_code = _exit_code(text, report)
    if exit_code is None and failed is None:
        failed = _reports_failure(report) or _complains(text[:_READ], text[-_READ:]) or None
    running = result.running or (exit_code is None and bool(_RUNNING.match(text)))
    if command is not None:
        timed_out = result.timed_out or (exit_code is None and failed is None and bool(_TIMED_OUT.match(text)))
        printed = _printed(report or content, text)
        ending = shell.judge(command, printed, exit_code, failed=failed, running=running, timed_out=timed_out)
        return Verdict(content, *ending)
    if running:
        return Verdict(content, shell.RUNNING, None)
    return Verdict(content, shell.FAILED if exit_code or failed or result.timed_out else shell.OK, exit_code)


def declined(result: Result, reason: str) -> Result:
    """The result of a call that was not let run is what the user said of it, if anything."""
    return replace(result, content=reason.strip() and f"The user said: {reason.strip()}", stopped=shell.NOT_RUN)


def failed_status(status: object) -> bool | None:
    """True if a call's status is a failure. `completed` only says that it ended."""
    return string(status).lower() in _FAILED_STATUS or None


def shown(content: object) -> object:
    """The text of content blocks. Any other content is left as it is."""
    blocks = [content] if isinstance(content, dict) else content
    if isinstance(blocks, list) and blocks:
        kinds = [string(members(block).get("type")) or members(block).keys() == {"text"} for block in blocks]
        if all(kind is True or kind in _TEXTS or kind in _MEDIA for kind in kinds):
            text = "\n".join(string(block.get("text")) for block in blocks if "text" in block)
            return text or " ".join(f"[{kind}]" for kind in kinds if kind in _MEDIA)
    return content


def _unwrapped(content: object, report: Json) -> object:
    """Without the wrapping of a shell tool or of MCP."""
    if "exit_code" in members(report.get("metadata")) and "output" in report:
        return report["output"]
    if "content" in report and report.keys() <= {"content", "isError", "structuredContent", "success", "_meta"}:
        return report["content"]
    return content


def _printed(content: object, text: str) -> str:
    """What a command printed, without what the harness says of it."""
    streams = ("output", "stdout", "stderr", "output_head", "output_tail")
    parts = [string(part.get(name)) for part in objects(content) or objects([content]) for name in streams]
    if any(parts):
        return "\n".join(parts)
    return _PREAMBLE.sub("", text, count=1).rstrip().removesuffix(_CLOSING_TAG)


def _exit_code(text: str, report: Json) -> int | None:
    for holder in (report, members(report.get("metadata"))):
        if type(code := first(holder, "exit_code", "exitCode", "returncode")) is int:
            return code
    stated = _EXIT_HEADER.match(text[:_READ]) or _EXIT_TRAILER.search(text[-_READ:])
    return int(stated[1]) if stated else None


def _reports_failure(report: Json) -> bool:
    # The status of a thing that was looked up, such as a failed job, is not the status of the call.
    about_call = report.keys() <= _ERROR_FIELDS
    return bool(
        first(report, "isError", "is_error") is True
        or first(report, "success", "ok") is False
        or (report.get("error") and (about_call or "id" not in report))
        or (about_call and failed_status(report.get("status")))
    )


def _complains(head: str, tail: str) -> bool:
    return bool(_COMPLAINT.match(head) or (_SCREEN.search(head) and _SCREEN_COMPLAINT.search(tail)))
