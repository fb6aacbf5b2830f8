"""Content as a list of blocks: Anthropic's, and the like parts of other APIs that turn up in spans."""

from collections.abc import Iterator

from deltacore_cli.core import regex
from deltacore_cli.readers.shell.outcome import NOT_RUN
from deltacore_cli.readers.transcripts.results import failed_status
from deltacore_cli.readers.transcripts.steps import Call, Json, Result, first, members, string

_CALLS = frozenset({"tool_use", "server_tool_use", "mcp_tool_use", "tool_call", "tool-call", "server_tool_call"})
_RESULTS = ("tool_result", "tool_call_response", "tool-result")  # endings, for `web_search_tool_result` and its kin
_TEXTS = frozenset({"", "text", "input_text", "output_text", "refusal"})
_UNSPOKEN = regex.lazy(r"thinking|reasoning|image|audio|video|file|document|source|step-start|^data-")
_UNSPOKEN_KEYS = regex.lazy(r"text|thought|reasoning|image|video|document|cachePoint|(?:inline|file)_?[Dd]ata")
_CALL_ID = ("tool_use_id", "toolCallId", "toolUseId", "id")


def blocks(content: object) -> Iterator[str | Call | Result]:
    """Texts, calls and results in order. Thinking and media are passed over."""
    for block in content if isinstance(content, list) else [content]:
        if isinstance(block, str):
            yield block
        elif isinstance(block, dict) and (step := _block(block)):
            yield step


def unknown(content: object) -> int:
    """How many blocks are neither read nor known to say nothing."""
    parts = content if isinstance(content, list) else [content]
    return sum(not _is_known(part) if isinstance(part, dict) else not isinstance(part, str | None) for part in parts)


def _is_known(block: Json) -> bool:
    if _block(block) or not block:
        return True
    kind = string(block.get("type"))
    return kind in _TEXTS or bool(_UNSPOKEN.search(kind)) if kind else any(map(_UNSPOKEN_KEYS.match, block))


def _block(block: Json) -> str | Call | Result | None:
    kind = string(block.get("type"))
    if "state" in (part := members(block.get("toolInvocation")) or block) and "toolCallId" in part:
        return _invocation(part, kind)
    # Gemini and Bedrock name a block's kind by its one key.
    if call := block if kind in _CALLS else members(first(block, "function_call", "functionCall", "toolUse")):
        name = string(first(call, "name", "toolName"))
        args = first(call, "input", "arguments", "args", "server_tool_call")
        return Call(string(first(call, *_CALL_ID)), name, args, server=string(call.get("server_name")))
    if kind.endswith(_RESULTS):
        return _result(block)
    if result := members(first(block, "function_response", "functionResponse", "toolResult")):
        return _result(result)
    if kind in _TEXTS and not block.get("thought"):
        return string(first(block, "text", "content", "refusal"))
    return None


def _invocation(part: Json, kind: str) -> Call:
    """Vercel's AI SDK keeps a call and its result in one part."""
    id, state = string(part["toolCallId"]), string(part["state"])
    content = first(part, "errorText", "output", "result")
    result = {
        "result": Result(id, content),
        "output-available": Result(id, content),
        "output-error": Result(id, content, failed=True),
        "output-denied": Result(id, None, stopped=NOT_RUN),
    }.get(state)
    name = string(part.get("toolName")) or kind.removeprefix("tool-")
    return Call(id, name, first(part, "input", "args"), result, awaited=result is None)


def _result(block: Json) -> Result:
    content = first(block, "content", "response", "result", "output", "server_tool_call_response")
    flag = block.get("is_error")
    served = members(content)  # by a tool that the API itself runs
    failed = flag if isinstance(flag, bool) else failed_status(block.get("status"))
    return Result(
        string(first(block, *_CALL_ID)),
        content,
        string(served.get("type")).endswith("_error") or failed,
        code if type(code := served.get("return_code")) is int else None,
        string(first(block, "name", "toolName")),
    )
