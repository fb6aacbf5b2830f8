"""The hook under each host, with requests and transcripts in the order in which the host itself writes them."""

import json
import time
from itertools import count

import pytest

from deltacore_cli.serving.hook import dialects, handling
from deltacore_cli.serving.hosts import catalogue
from store_format import locks
from tests.helpers import PATIENCE, jsonl, texts
from tests.serving.hooked import Host

LOCKED = "error: migration lock is held by another deploy"


class Session(Host):
    """A turn is a prompt, commands, and an answer. `run` returns the replies before and after its command."""

    def __init__(self, memory, folder, name="today"):
        self.name, self.folder, self.numbers = name, folder, count()
        self.transcript = folder.parent / f"{self.host}-{name}.jsonl"
        super().__init__(memory, self.host, session_id=name, cwd=folder, transcript_path=self.transcript)
        self.begin()

    def begin(self):
        pass

    def write(self, *lines):
        with self.transcript.open("a") as file:
            file.write(jsonl(lines))

    def id(self):
        return f"{self.name}-{next(self.numbers):024}"

    def time(self):
        return f"2025-03-15T11:{next(self.numbers):02}:00Z"


class ClaudeCode(Session):
    host = "claude-code"

    def entry(self, role, content):
        place = {"sessionId": self.name, "cwd": str(self.folder), "gitBranch": "refunds", "timestamp": self.time()}
        self.write({"type": role, "uuid": self.id(), "message": {"role": role, "content": content}, **place})

    def prompt(self, text):
        reply = self.send("UserPromptSubmit", prompt=text)
        self.entry("user", text)
        return reply

    def run(self, command, output="", code=0):
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": (id := self.id())}
        self.entry("assistant", [{"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}}])
        before, after = self.send("PreToolUse", **call), None
        if is_denied := is_denial(before):
            output = before["hookSpecificOutput"]["permissionDecisionReason"]
        elif code:
            after = self.send("PostToolUseFailure", **call, error=(output := f"Exit code {code}\n{output}"))
        else:
            after = self.send("PostToolUse", **call, tool_response={"stdout": output, "stderr": ""})
        result = {"type": "tool_result", "tool_use_id": id, "content": output, "is_error": is_denied or bool(code)}
        self.entry("user", [result])
        return before, after

    def answer(self, text):
        self.entry("assistant", [{"type": "text", "text": text}])
        return self.send("Stop", last_assistant_message=text)


class Codex(Session):
    host = "codex"

    def line(self, kind, **payload):
        self.write({"timestamp": self.time(), "type": kind, "payload": payload})

    def begin(self):
        self.line("session_meta", id=self.name, cwd=str(self.folder), git={"branch": "refunds"})

    def prompt(self, text):
        reply = self.send("UserPromptSubmit", prompt=text)
        self.line("response_item", type="message", role="user", content=[{"type": "input_text", "text": text}])
        return reply

    def run(self, command, output="", code=0):
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": (id := self.id())}
        script = {"call_id": self.id()}
        self.line("response_item", type="custom_tool_call", name="exec", input=f"tools.exec({command!r})", **script)
        before, after, said = self.send("PreToolUse", **call), None, "Script completed"
        if is_denial(before):
            said = "Script failed\nWall time 1\nOutput:\nScript error:\nCommand blocked by PreToolUse hook"
        else:
            ending = {"status": "failed" if code else "completed", "exit_code": code, "aggregated_output": output}
            item = {"type": "CommandExecution", "id": id, "command": ["/bin/bash", "-lc", command], **ending}
            self.line("event_msg", type="item_completed", item=item)
            after = self.send("PostToolUse", **call, tool_response=output)
        self.line("response_item", type="message", role="developer", content="DeltaCore has seen this failure before")
        self.line("response_item", type="custom_tool_call_output", output=said, **script)
        return before, after

    def answer(self, text):
        self.line("response_item", type="message", role="assistant", content=[{"type": "output_text", "text": text}])
        return self.send("Stop", last_assistant_message=text)


class Gemini(Session):
    host = "gemini"

    def begin(self):
        self.write({"sessionId": self.name, "projectHash": "0", "directories": [str(self.folder)]})

    def message(self, kind, content):
        return {"id": self.id(), "timestamp": self.time(), "type": kind, "content": content}

    def prompt(self, text):
        reply = self.send("BeforeAgent", prompt=text)
        self.write(self.message("user", [{"text": text}]))
        return reply

    def run(self, command, output="", code=0):
        message, call = self.message("gemini", ""), {"id": self.id(), "name": "run_shell_command"}
        call["args"] = {"command": command}
        told = {"tool_name": call["name"], "tool_input": call["args"]}
        self.write(message | {"toolCalls": [call | {"status": "scheduled"}]})
        before, after = self.send("BeforeTool", **told), None
        if is_denial(before):
            status, response = "error", {"error": "Tool execution blocked: no"}
        else:
            report = f"Output: {output or '(empty)'}" + (f"\nExit Code: {code}" if code else "")
            after = self.send("AfterTool", **told, tool_response={"llmContent": report})
            status, response = "success", {"output": report}
        ended = {"status": status, "result": [{"functionResponse": {"response": response}}]}
        self.write(message | {"toolCalls": [call | ended]})
        return before, after

    def answer(self, text):
        self.write(self.message("gemini", text) | {"model": "m"})
        return self.send("AfterAgent", prompt_response=text)


class Cursor(Session):
    host = "cursor"

    def begin(self):
        self.shared = {"conversation_id": self.name, "workspace_roots": [self.folder]}
        self.transcript = self.folder.parent / "agent-transcripts" / f"{self.name}.jsonl"
        self.transcript.parent.mkdir(exist_ok=True)

    def entry(self, role, **block):
        self.write({"role": role, "message": {"content": [block]}})

    def prompt(self, text):
        self.entry("user", type="text", text=f"<user_query>\n{text}\n</user_query>")
        return self.send("beforeSubmitPrompt", prompt=text)

    def run(self, command, output="", code=0):
        self.entry("assistant", type="tool_use", name="Shell", input={"command": command, "description": "Run it"})
        call = {"tool_name": "Shell", "tool_input": {"command": command}, "tool_use_id": self.id()}
        before = self.send("preToolUse", **call) or self.send("beforeShellExecution", command=command)
        if is_denial(before):
            return before, self.send("postToolUseFailure", **call, failure_type="permission_denied")
        return before, self.send("postToolUse", **call, tool_output=json.dumps({"exitCode": code, "stdout": output}))

    def answer(self, text):
        self.entry("assistant", type="text", text=text)
        return self.send("afterAgentResponse", text=text)


SESSIONS = [ClaudeCode, Codex, Gemini, Cursor]


def is_denial(response):
    return '"deny"' in json.dumps(response)


def repository(folder):
    (folder / ".git").mkdir(parents=True)
    (folder / ".git" / "HEAD").write_text("ref: refs/heads/refunds\n")
    return folder


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return repository(tmp_path / "shop")


def mends_the_deploy(session):
    session.prompt("yes")
    session.run("./deploy billing", LOCKED, 3)
    session.run("./unlock --stale")
    session.run("./deploy billing", "deployed")
    session.run("pytest | tail -1", "1 failed, 2 passed in 0.1s")
    session.run("git push --force")
    session.answer("The stale lock was the cause.")
    session.prompt("yes")
    session.answer("Done.")


def told(memory, fields=("actor", "raw_text", "action", "args", "result", "outcome", "exit_code", "episode", "repo")):
    return sorted(json.dumps([event.get(name) for name in fields]) for event in memory.export())


@pytest.mark.parametrize("kind", SESSIONS)
def test_a_session_is_stored_whole_and_its_fix_is_offered_in_the_next(make, memory, shop, kind):
    memory.rule_add("deny", "Never force-push", keyword="push --force", action="Bash")
    mends_the_deploy(session := kind(memory, shop, "yesterday"))
    events = [event for event in memory.export() if "type" not in event]
    assert [event["outcome"] for event in events if "action" in event] == ["failed", "ok", "ok", "failed", "not run"]
    said = sorted(event["raw_text"] for event in events if "actor" in event)
    assert said == ["Done.", "The stale lock was the cause.", "yes", "yes"]
    assert {(event["source"], event["repo"]) for event in events} == {(kind.host, "shop")}
    assert events[1]["branch"] == "refunds"
    assert [words[:2] for words in session.started] == [["sleep", "--if-due"]] * 2
    assert memory.ingest_files(session.transcript).accepted == 0
    if kind is not Cursor:  # whose transcript has no results
        imported = make()
        imported.rule_add("deny", "Never force-push", keyword="push --force", action="Bash")
        imported.ingest_files(session.transcript)
        assert told(memory) == told(imported)
    for later in (kind(memory, shop, "today"), ClaudeCode(memory, shop, "tomorrow")):
        assert "./unlock --stale" in str(later.run("./deploy search", LOCKED, 3)[1])
        assert not later.run("./deploy search", LOCKED, 3)[1]


@pytest.mark.parametrize(("kind", "decision"), [*zip(SESSIONS, ["ask", "deny", "deny", "ask"], strict=True)])
def test_a_requirement_is_asked_of_the_user_or_else_refused_and_the_turn_so_far_counts(memory, shop, kind, decision):
    memory.rule_add("require", "Test first", keyword="publish", after="pytest")
    session = kind(memory, shop)
    assert f'"{decision}"' in json.dumps(session.run("npm publish")[0])
    session.run("pytest", "2 passed")
    assert not session.run("npm publish --tag next")[0]


@pytest.mark.parametrize("host", catalogue.every(), ids=lambda host: host.name)
def test_setup_asks_for_the_events_that_the_hook_knows(host):
    assert host.events.keys() == dialects.named(host.name).moments.keys()


def test_recall_keeps_to_the_repository_and_to_events_of_none(memory, shop, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    blog = repository(tmp_path / "blog")
    ClaudeCode(memory, shop, "a").prompt("install packages with pnpm")
    ClaudeCode(memory, blog, "b").prompt("install packages with yarn")
    memory.ingest({"text": "install packages with care"})
    (shop / "src").mkdir()
    for folder, expected in ((shop / "src", ["pnpm", "care"]), (tmp_path, ["care"]), ("/", ["care"])):
        reply = Host(memory, "claude-code").send("UserPromptSubmit", prompt="install packages", cwd=folder)
        assert [word for word in ("pnpm", "yarn", "care") if word in str(reply)] == expected
    ClaudeCode(memory, blog, "c").run("./deploy", LOCKED, 3)
    ClaudeCode(memory, blog, "c").run("./deploy --wait")
    assert ClaudeCode(memory, shop, "d").run("./deploy", LOCKED, 3) == (None, None)


def test_after_compaction_a_session_recalls_its_own_events(memory, shop, clock):
    session = ClaudeCode(memory, shop)
    session.prompt("refunds are rounded to whole cents")
    assert session.prompt("how are refunds rounded?") is None
    session.send("PreCompact", trigger="auto")
    assert "whole cents" in str(session.send("SessionStart", source="compact"))
    clock.seconds += 60
    session.prompt("invoices are numbered by year")
    assert "whole cents" in str(session.prompt("are refunds rounded?"))
    assert session.prompt("how are invoices numbered?") is None
    assert session.send("SessionStart", source="resume") is None


def test_gemini_tells_of_an_automatic_compaction_only_in_its_transcript(memory, shop):
    session = Gemini(memory, shop)
    session.answer("Refunds are rounded to whole cents.")
    session.send("PreCompress", trigger="auto")
    assert session.prompt("how are refunds rounded?") == {}
    session.write(session.message("user", [{"text": "<state_snapshot>Refunds.</state_snapshot>"}]))
    memory.ingest({"actor": "user", "text": "Never push to main."})
    reply = str(session.prompt("are refunds rounded?"))
    assert ("whole cents" in reply, "Never push" in reply) == (True, True)
    assert session.prompt("carry on with the refunds") == {}


def test_a_notification_is_not_the_users_and_gets_no_memories(memory, shop):
    memory.ingest({"text": "the unit tests completed"})
    session = ClaudeCode(memory, shop)
    assert session.prompt("<task-notification>unit tests completed</task-notification>") is None
    assert session.send("UserPromptSubmit", prompt="unit tests completed", source="system") is None
    assert texts(memory) == ["the unit tests completed"]


def test_a_plan_that_opens_a_session_is_the_assistants(memory, shop):
    session = ClaudeCode(memory, shop)
    session.prompt("Implement the following plan: round. If you need specific details from before exiting plan mode")
    session.prompt("What is this? If you need specific details from before exiting plan mode")
    session.send("SessionEnd")
    assert sorted(event["actor"] for event in memory.export()) == ["assistant", "user"]


def test_a_session_that_was_imported_midway_is_not_doubled(memory, shop):
    session = ClaudeCode(memory, shop)
    session.entry("user", "yes")
    memory.ingest_files(session.transcript)
    session.prompt("yes")
    session.answer("Done.")
    assert texts(memory) == ["yes", "yes", "Done."]


@pytest.mark.parametrize("kind", [ClaudeCode, Codex, Gemini])
def test_the_end_of_a_later_turn_brings_back_nothing_that_was_erased(memory, shop, kind):
    session = kind(memory, shop)
    session.prompt("write to Okonkwo")
    session.run("mail Okonkwo")
    session.answer("Okonkwo has it.")
    memory.forget("Okonkwo")
    session.prompt("thanks")
    session.answer("Welcome.")
    assert (texts(memory), "Okonkwo" in str(list(memory.export()))) == (["thanks", "Welcome."], False)


def test_an_answer_that_is_written_late_is_stored_at_once_and_only_once(memory, shop):
    session = ClaudeCode(memory, shop)
    session.prompt("why?")
    session.send("Stop", last_assistant_message="Because\nof the lock.")
    assert texts(memory) == ["why?", "Because\nof the lock."]
    session.answer("Because\nof the lock.")
    assert len(texts(memory)) == 2


@pytest.mark.parametrize("kind", [ClaudeCode, Codex, Gemini])
def test_without_a_transcript_the_requests_alone_are_stored(memory, shop, kind):
    session = kind(memory, shop)
    session.shared["transcript_path"] = None
    session.prompt("deploy")
    session.run("./deploy", "bash: ./deploy: No such file or directory", 127)
    session.answer("It is gone.")
    stored = [event.get("raw_text") or event["outcome"] for event in memory.export()]
    assert stored == ["deploy", "failed", "It is gone."]


@pytest.mark.parametrize(
    ("tool", "runtime", "result", "outcome"),
    [
        ("code_execution_tool", "terminal", "\nbash: x: command not found\n(venv) root@a0:/a0# ", "failed"),
        ("code_execution_tool", "terminal", "\nREADME.md\nroot@a0:/a0# ", "ok"),
        ("code_execution_tool", "python", "\n-----\nKeyError     Traceback (most recent call last)\n", "failed"),
        ("code_execution_tool", "python", "1\n\n[SYSTEM: Returning control to agent after 15 seconds.] ", "running"),
        ("text_editor:read", None, "error reading a.txt: file not found", "failed"),
        ("text_editor:read", None, "a.txt 1 lines\nerror reading the dial", "ok"),
    ],
)
def test_agent_zeros_results_are_signed_without_an_exit_code(memory, tool, runtime, result, outcome):
    args = {"runtime": runtime, "code": "x"}
    Host(memory, "agent-zero").send("tool_execute_after", tool_name=tool, tool_args=args, result=result)
    assert [(event["outcome"], "root@" in event["result"]) for event in memory.export()] == [(outcome, False)]


def test_a_long_transcript_is_read_in_the_background(cli, memory, shop, monkeypatch):
    monkeypatch.setattr(handling, "_READ_AT_ONCE", 0)
    session = Codex(memory, shop)
    session.answer("Done.")
    assert texts(memory) == []
    cli(*session.started[0])
    assert [(event["raw_text"], event["source"]) for event in memory.export()] == [("Done.", "codex")]


def test_the_end_of_a_turn_starts_a_sleep_and_does_not_wait_for_it(cli, memory):
    request = {"hook_event_name": "AfterAgent", "session_id": "s", "prompt_response": "Done."}
    assert cli("hook", "--timeout", PATIENCE, input=[request]).json == {}
    deadline = time.monotonic() + PATIENCE
    while not memory.monitor().last_sleep and time.monotonic() < deadline:
        time.sleep(0.05)
    assert (memory.monitor().unslept_events, next(memory.export())["source"]) == (0, "gemini")


def test_cursor_is_not_heard_through_the_settings_of_claude_code(cli, memory):
    request = {"hook_event_name": "UserPromptSubmit", "conversation_id": "c", "prompt": "hello there"}
    assert (cli("hook", "--host", "claude-code", input=[request]).out, texts(memory)) == ("", [])
    assert "there is no host" in cli("hook", "--host", "emacs", input=[request], code=1).err


def test_a_denial_stands_although_its_store_is_locked(cli, memory):
    memory.rule_add("deny", "Never force-push", keyword="push --force")
    request = {"hook_event_name": "BeforeTool", "tool_name": "run", "tool_input": {"command": "push --force"}}
    with locks.hold(memory.path / locks.COMMIT):
        assert cli("hook", "--timeout", PATIENCE, input=[request]).json["decision"] == "deny"


@pytest.mark.parametrize("kind", SESSIONS)
def test_a_session_starts_with_the_briefing_of_its_repository(memory, shop, tmp_path, kind):
    def start(session):
        return session.send("sessionStart" if kind is Cursor else "SessionStart", source="startup")

    assert not start(kind(memory, shop, "first"))
    kind(memory, shop, "monday").prompt("In this repo we always use pnpm.")
    kind(memory, repository(tmp_path / "blog"), "tuesday").prompt("In this repo we always use yarn.")
    response = start(kind(memory, shop))
    context = response["additional_context"] if kind is Cursor else response["hookSpecificOutput"]["additionalContext"]
    assert ("pnpm" in context, "yarn" in context) == (True, False)
    stored = texts(memory)
    kind(memory, shop, "echo").prompt(context)
    assert texts(memory) == stored


def test_nothing_is_told_twice_until_the_context_is_lost(memory, shop):
    memory.ingest([{"actor": "user", "text": "Always use pnpm."}, {"text": "Staging deploys need the VPN"}])
    session = ClaudeCode(memory, shop)
    for source in ("startup", "compact", "clear"):
        assert "pnpm" in str(session.send("SessionStart", source=source))
        assert "pnpm" not in str(session.send("UserPromptSubmit", prompt="do we use pnpm?"))
        assert ["VPN" in str(session.send("UserPromptSubmit", prompt="deploy to staging")) for _ in "12"] == [
            True,
            False,
        ]
        assert session.send("SessionStart", source="resume") is None
        memory.forget(episode="today")
    memory.ingest({"actor": "user", "text": "Never push to main."})
    news = str(session.send("SessionStart", source="resume"))
    assert ("Never push" in news, "Always use pnpm" in news) == (True, False)


def test_a_call_against_the_users_instruction_is_for_the_model_to_weigh(memory, shop):
    ClaudeCode(memory, shop, "monday").prompt("Never run git reset --hard.")
    before = ClaudeCode(memory, shop).run("git reset --hard HEAD~1")[0]["hookSpecificOutput"]
    assert before.keys() == {"hookEventName", "additionalContext"}
    assert "Never run git reset --hard." in before["additionalContext"]
