"""Content as a list of blocks: Anthropic's, and the like parts of other APIs that turn up in spans."""

from collections.abc import Iterator

from deltacore_cli.intake.transcripts.results import failed_status
from deltacore_cli.intake.transcripts.steps import Call, Json, Result, first, members, string

_CALLS = frozenset({"tool_use", "server_tool_use", "mcp_tool_use", "tool_call", "tool-call"})
_RESULTS = ("tool_result", "tool_call_response", "tool-result")  # endings, for `web_search_tool_result` and its kin
_TEXTS = frozenset({"", "text", "input_text", "output_text", "refusal"})
_CALL_ID = ("tool_use_id", "toolCallId", "toolUseId", "id")


def blocks(content: object) -> Iterator[str | Call | Result]:
    """Texts, calls and results in order. Thinking and media are passed over."""
    for block in content if isinstance(content, list) else [content]:
        if isinstance(block, str):
            yield block
        elif isinstance(block, dict) and (found := _block(block)):
            yield found


def _block(block: Json) -> str | Call | Result | None:
    kind = string(block.get("type"))
    # Gemini and Bedrock name a block's kind by its one key.
    if call := block if kind in _CALLS else members(first(block, "function_call", "functionCall", "toolUse")):
        name = string(first(call, "name", "toolName"))
        return Call(string(first(call, *_CALL_ID)), name, first(call, "input", "arguments", "args"))
    if kind.endswith(_RESULTS):
        return _result(block)
    if result := members(first(block, "function_response", "functionResponse", "toolResult")):
        return _result(result)
    if kind in _TEXTS and not block.get("thought"):
        return string(first(block, "text", "content", "refusal"))
    return None


def _result(block: Json) -> Result:
    content, flag = first(block, "content", "response", "result", "output"), block.get("is_error")
    served = members(content)  # by a tool that the API itself runs
    failed = flag if isinstance(flag, bool) else failed_status(block.get("status"))
    return Result(
        string(first(block, *_CALL_ID)),
        content,
        string(served.get("type")).endswith("_error") or failed,
        code if type(code := served.get("return_code")) is int else None,
        string(first(block, "name", "toolName")),
    )
