"""From a call and its result to an event, for every transcript and for the hook."""

from deltacore_cli.core import fence
from deltacore_cli.readers.transcripts import own_calls, results, shells
from deltacore_cli.readers.transcripts.steps import Call, Json, Result, decoded


def event(call: Call) -> Json | None:
    """None for a call of DeltaCore itself."""
    given = decoded(call.args)
    args = given if isinstance(given, dict) else {} if given in (None, "", []) else {"input": given}
    if own_calls.is_ours(call, args):
        return None
    answer = _answer(call.result, shells.command(call.name, args)) if call.result else {}
    return {"action": call.name, "args": args, **answer}


def _answer(result: Result, command: str | None) -> Json:
    if result.stopped:
        content, outcome, exit_code = results.shown(result.content), result.stopped, None
    else:
        content, outcome, exit_code = results.judge(result, command)
    if isinstance(content, str):
        content = fence.strip(content)
    if result.stopped and not content:
        return {"outcome": outcome}
    answer = {"result": "" if content is None else content, "outcome": outcome}
    return answer if exit_code is None else answer | {"exit_code": exit_code}
