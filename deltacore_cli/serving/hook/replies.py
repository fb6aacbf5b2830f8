"""What is said back to the host. Most of the time that is nothing."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec.structs import replace

from deltacore_cli.readers.shell.outcome import FAILED
from deltacore_cli.readers.transcripts import calls, own_calls
from deltacore_cli.readers.transcripts.steps import Call, decoded
from deltacore_cli.serving import excerpts, fenced
from deltacore_cli.serving.hook import sessions, truncation
from deltacore_cli.serving.hook.request import Moment, Reply, Request
from deltacore_cli.serving.hook.sessions import Told

if TYPE_CHECKING:
    from deltacore_cli.checking.judgement import Judgement
    from deltacore_cli.engine import DeltaCore

_RECAPPED_EVENTS, _RECAPPED_PROMPTS, _RECAPPED_FAILURES = 1000, 8, 3
_RECAPPED_ROOM = 400  # characters of each memory
_RECAP_BUDGET, _FIX_BUDGET = 2000, 600  # tokens
_MOST_CONTEXT = 10_000  # characters; Claude Code takes no more
_BRIEFED = "a briefing"
_SHELLS = ("Bash", "shell", "run_shell_command", "Shell")  # a written rule for the first holds for them all
_FOR_THE_MODEL = ("instruction", "declined", "agent")  # origins of rules about which the user need not be asked


def reply(memory: DeltaCore, request: Request, told: Told) -> Reply | None:
    if request.moment is Moment.BEFORE_CALL:
        answer = request.call and _check(memory, request, request.call)
    else:
        answer = Reply(context) if (context := _context(memory, request, told)) else None
    return replace(answer, context=_within_limit(answer.context)) if answer else None


def _context(memory: DeltaCore, request: Request, told: Told) -> str:
    match request.moment:
        case Moment.SESSION_START:
            return _briefing(memory, request, told)
        case Moment.PROMPT if request.compacted and _BRIEFED not in told:  # its host tells of a compaction no sooner
            return _joined(_briefing(memory, request, told), _reminders(memory, request, told))
        case Moment.PROMPT:
            return _reminders(memory, request, told)
        case Moment.AFTER_CALL if request.call:
            return _remedy(memory, request, request.call, told)
        case Moment.AFTER_COMPACTION:
            return _joined(_briefing(memory, request, told), _recap(memory, request.session))
    return ""


def _joined(*parts: str) -> str:
    return "\n".join(filter(None, parts))


def _briefing(memory: DeltaCore, request: Request, told: Told) -> str:
    """A session that is resumed still has what it was told, and gets only what is new."""
    if not request.resumed:
        told.clear()
    whole = memory.brief(repo=request.recall_scope)
    brief = whole.keeping(lambda item: item.cited != request.session and item.mark not in told)
    told.add([_BRIEFED, *brief.marks])
    return brief.to_prompt()


def _reminders(memory: DeltaCore, request: Request, told: Told) -> str:
    from deltacore_cli.inspection.briefing import wording

    prompt = truncation.bounded(request.text, truncation.QUESTION)
    if not (wording.content_terms(prompt) or wording.asks_to_know(prompt)):
        return ""  # before anything heavy is loaded for a "yes"
    compacted = request.compacted or (sessions.last_compaction(request.session) if request.session else None)
    reminders = memory.remind(
        prompt, repo=request.recall_scope, branch=request.branch, episode=request.session, since=compacted, told=told
    )
    told.add(reminders.ids)
    return reminders.to_prompt()


def _remedy(memory: DeltaCore, request: Request, call: Call, told: Told) -> str:
    event = calls.event(call)
    if event is None or event.get("outcome") != FAILED:
        return ""
    output = excerpts.as_text(truncation.bounded(event["result"], truncation.RESULT))
    fix = memory.fix(output, repo=request.recall_scope, guess=False)
    untold = [match for match in fix.matches if match.steps and match.id not in told]
    if not (block := replace(fix, matches=untold).to_prompt(_FIX_BUDGET)):
        return ""
    told.add(match.id for match in untold)
    return f"DeltaCore has seen this failure before, and this resolved it.\n{block}"


def _recap(memory: DeltaCore, session: str | None) -> str:
    """What a summary is likeliest to lose: the user's own words, and what has been tried in vain."""
    from deltacore_cli.inspection.briefing.wording import content_terms
    from deltacore_cli.recall import prompts

    events = memory.query(episode=session, k=_RECAPPED_EVENTS).results if session else []  # the newest come first
    requests = [event for event in events if event.actor == "user" and content_terms(event.text)]
    failures = [event for event in events if event.outcome == FAILED]
    opening, latest = requests[-1:], requests[:-1][:_RECAPPED_PROMPTS]
    kept = [*opening, *reversed(latest), *failures[:_RECAPPED_FAILURES]]
    cut = [replace(excerpts.of_memory(event, _RECAPPED_ROOM), snippet=None, answer=None) for event in kept]
    block = prompts.block(cut, _RECAP_BUDGET)
    return block and f"DeltaCore kept these from before this session was compacted.\n{block}"


def _check(memory: DeltaCore, request: Request, call: Call) -> Reply | None:
    if own_calls.is_our_tool(call.name) and not call.name.endswith("_forget"):
        return None  # to ask about a forbidden thing, or to remember it, is not to do it
    judgement = _judge(memory, request, call)
    if judgement.verdict == "allowed":
        return None
    opening = f"DeltaCore checked this {call.name} call"  # by which a transcript's reader knows that it did not run
    context = f"{opening}. {fenced.verdict(judgement)}"
    if judgement.basis != "rule":
        return Reply(context)  # trying again after a fix is everyday work, and no reason to interrupt the user
    if judgement.rules[0]["origin"] in _FOR_THE_MODEL:
        return Reply(context)
    question = f"{opening}: {excerpts.of_reason(judgement)}"
    if _is_by_written_rule(judgement):
        if judgement.verdict == "denied" or not request.can_ask:
            return Reply(context, "deny")
        return Reply(context, "ask", question)
    # A learned rule may be wrong, and only a call that is let through can show that. So it never denies.
    if request.unattended or not request.can_ask:
        return Reply(context)
    retire = f"deltacore rule retire {judgement.rules[0]['id']}"
    return Reply(context, "ask", f"{question}. To stop this warning: {retire}")


def _judge(memory: DeltaCore, request: Request, call: Call) -> Judgement:
    proposal = {"args": truncation.uncut(decoded(call.args)), "episode": request.session, "repo": request.recall_scope}
    judgement = memory.check(proposal | {"action": call.name})
    if call.name in _SHELLS[1:] and judgement.verdict != "denied":
        as_bash = memory.check(proposal | {"action": _SHELLS[0]})
        if _is_by_written_rule(as_bash):
            return as_bash
    return judgement


def _is_by_written_rule(judgement: Judgement) -> bool:
    return judgement.verdict != "allowed" and judgement.basis == "rule" and judgement.rules[0]["origin"] == "operator"


def _within_limit(context: str) -> str:
    """Whole lines are dropped from before the last, so that the fence still closes."""
    *lines, last = context.split("\n")
    while lines and len("\n".join([*lines, last]).encode("utf-16-le")) > 2 * _MOST_CONTEXT:  # as JavaScript counts
        lines.pop()
    return "\n".join([*lines, last])
