"""Schemas of errors, commands and files, from a coding agent's calls and a support bot's."""

import pytest

from deltacore_cli import DeltaCore
from tests.helpers import deploys, knowledge
from tests.schemas.sessions import CLOSING, REPO, UNUSED, edit, mended, read, sessions, shell


def learned(memory, *records):
    for some in records:
        memory.ingest(some)
    memory.sleep()
    return [schema.text for schema in memory.schema_list()]


def test_looking_and_bookkeeping_teach_nothing(memory):
    todo = {"action": "TodoWrite", "args": {"todos": ["tidy"]}, "outcome": "ok"}
    unread = edit("a.go") | {"outcome": "failed: File has not been read yet"}
    steps = [todo, unread, read("a.go"), edit("a.go"), shell("ls | wc -l"), shell("git add . && git commit -m x")]
    assert learned(memory, sessions(*[steps] * 4)) == []


def test_usual_commands_are_given_as_they_are_run(memory):
    def steps(number):
        return [
            shell(f"cd {REPO} && make fmt && make lint 2>&1 | head -{number}"),
            shell(f"python3 -m pytest tests/test_{number}.py", "/usr/bin/python3: No module named pytest", 1),
            shell(f"PYTHONPATH=. python3 tests/runtests.py app{number}"),
            shell("cat > probe.py <<EOF\nprint(1)\nEOF\npython3 probe.py"),
            shell("make test-e2e"),
            shell("cd web && npm run build"),
            shell("cd /tmp/trial && make check"),
        ]

    learned(memory, sessions(*map(steps, range(3))))
    assert sorted(schema.text for schema in memory.schema_list() if schema.schema["form"] == "command") == [
        "To build, use `npm run build` in web/ (run in 3 episodes)",
        "To format the code, use `make fmt` (run in 3 episodes)",
        "To lint, use `make lint` (run in 3 episodes)",
        "To run particular tests, use a command like `PYTHONPATH=. python3 tests/runtests.py app2` (run in 3 episodes)",
        "To run the e2e tests, use `make test-e2e` (run in 3 episodes)",
    ]
    (order,) = (schema for schema in memory.schema_list() if schema.text.startswith("`make fmt`"))
    assert order.text == "`make fmt` is usually followed by `make lint` (3 of 3 times)"
    assert [memory.show(id)["schema"]["form"] for id in order.schema["parts"]] == ["command", "command"]


def test_files_change_together_only_beyond_chance(memory):
    def steps(number):
        paths = ["CHANGES.md", f"misc/{number}.go"]
        paths += ["api/routes.go", "docs/api.md"] if number < 4 else ["db/pool.go", "db/pool_test.go"][: 20 - number]
        return [edit(path) for path in (paths if number < 9 else paths[:2])]

    assert learned(memory, sessions(*map(steps, range(14)))) == [
        "When api/routes.go changes, docs/api.md usually does too (in 4 of 4 episodes)",
        "When db/pool.go changes, pool_test.go usually does too (in 5 of 5 episodes)",
    ]


def test_two_errors_of_one_command_are_two_schemas(memory):
    unused = mended(UNUSED, "cart/tax.go", "func oldRate() {}", "func OldRate() {}")
    once = mended("cart/sum.go:3:1: undefined: total", "cart/sum.go", "total", "sum")
    texts = learned(memory, sessions(CLOSING, unused, CLOSING, unused, CLOSING, once))
    assert [text for text in texts if "failed" in text] == [
        "`make lint` failed with 'Error return value is not checked (errcheck)' in 3 episodes; "
        "resolved by changing `f.Close()` to `_ = f.Close()` in total.go",
        "`make lint` failed with 'func oldRate is unused (unused)' in 2 episodes; "
        "resolved by changing `func oldRate() {}` to `func OldRate() {}` in tax.go",
    ]


def test_a_bare_removal_mends_what_is_unused_and_no_other_finding(memory):
    copied = "cart/tax.go:4: 4-30 lines are duplicate of `shop/cart/total.go:8-34` (dupl)"
    tidied = mended(copied, "cart/tax.go", 'import "fmt"\nimport "shop/cart"', 'import "fmt"')
    dropped = mended(UNUSED, "cart/tax.go", "var a int\nfunc oldRate() {}", "var a int")
    errors = [text for text in learned(memory, sessions(tidied, dropped, tidied, dropped)) if "failed" in text]
    assert {"dupl" in text: "resolved by" in text for text in errors} == {True: False, False: True}


def test_a_support_bot_learns_refusals_and_quotes_no_customer(memory):
    def steps(number):
        call = {"action": "change_seat", "args": {"booking": f"B{number}", "seat": "4A", "payment_id": "gift_7"}}
        return [
            {"action": "find_customer", "args": {"email": "x"}, "outcome": "failed", "result": "Error: user not found"},
            {"action": "get_booking", "args": {"booking": f"B{number}"}, "outcome": "ok"},
            call | {"outcome": "failed", "result": "Error: payment method not found"},
            call | {"args": call["args"] | {"payment_id": f"card_{number}"}, "outcome": "ok"},
        ]

    assert learned(memory, sessions(*map(steps, range(3)), repo=None))[:2] == [
        "change_seat failed with 'payment method not found' in 3 episodes; "
        "resolved by calling it again with a corrected `payment_id`",
        "find_customer failed with 'user not found' in 3 episodes",
    ]


def test_a_step_that_follows_a_failure_by_chance_is_no_remedy(memory):
    chores = ["drain", "patch", "scale", "rotate", "prune", "reindex"]

    def steps(number):
        deploy = {"action": "deploy", "text": "deploy the shop"}
        chore = {"action": chores[number % 6], "text": f"{chores[number % 6]} the pool", "outcome": "ok"}
        return [deploy | {"outcome": "failed: lock held"}, chore, deploy | {"outcome": "ok"}]

    texts = learned(memory, sessions(*map(steps, range(12)), repo=None))
    assert [text for text in texts if "lock held" in text] == [
        "deploy the shop: failed 12 of 24 times with 'lock held'"
    ]


def test_checkouts_with_the_same_files_are_learned_from_together(memory):
    def work(top, *paths):
        return sessions([*(read(path, top) for path in paths), shell("make test")], repo=top, name=top)

    clones = [work(top, "cart/total.go", "cart/tax.go") for top in (REPO, "/Users/kim/src/shop")]
    texts = learned(memory, *clones, work("/home/pat/old/shop", "app/main.py", "app/db.py"))
    assert texts == ["To run tests, use `make test` (run in 2 episodes)"]


def test_every_listing_puts_first_what_tells_most(cli, memory):
    pings = [{"action": "ping", "text": f"ping host{number}", "outcome": "ok"} for number in range(40)]
    memory.ingest([*pings, *({"text": f"job {number} done"} for number in range(30)), *deploys(2)])
    told = memory.sleep().learned
    listed = [schema.text for schema in memory.schema_list()]
    assert listed[0].startswith("deploy <service> to staging: failed 2 of 4")
    assert told == listed[:2] == [listed[0], "job <*> done: seen 30 times"]
    assert [schema.text for schema in memory.query(kind="schema").results] == listed
    assert "ping" not in cli("schema", "list").out
    assert "ping" in cli("schema", "list", "--all").out


def test_one_family_does_not_fill_the_top(memory):
    def steps(number):
        errors = [f"a.go:1:1: {rule} is wrong here ({rule})" for rule in ("alpha", "beta", "gamma", "delta", "zeta")]
        return [*(shell("golint", error, 1) for error in errors), *([shell("./sync.sh")] * (number < 4))]

    tools = [{"action": "upload", "outcome": "failed: quota exceeded", "episode": f"u{n}"} for n in range(3)]
    texts = learned(memory, sessions(*map(steps, range(4)), repo=None), tools)
    assert [text.split()[0] for text in texts[:3]] == ["`golint`", "`golint`", "upload:"]


def test_the_schedule_of_sleeps_leaves_no_mark(make):
    records = list(sessions(*[[shell("make fmt"), *CLOSING]] * 4))
    once, often = make(), make()
    learned(once, records)
    for start in range(0, len(records), 7):
        learned(often, records[start : start + 7])
    assert knowledge(often) == knowledge(once)
    assert {schema.schema["form"] for schema in once.schema_list()} == {"command", "error", "sequence"}


@pytest.fixture
def explained(memory):
    """An error whose remedy is too long to quote, so that its schema quotes what the agent said of it."""
    moved = edit("cart/total.go", "\n".join(f"close{n}()" for n in range(9)), "defer closeAll(f)")
    said = {"actor": "assistant", "source": "notes", "text": "The errcheck error is because Quillon drops the value."}
    steps = [CLOSING[0], said, moved, CLOSING[-1]]
    assert "Quillon" in learned(memory, sessions(CLOSING[:1], CLOSING[:1], steps))[0]
    return memory


def test_erasing_an_explanation_reaches_the_schema_and_its_history(explained):
    id = explained.schema_list()[0].id
    learned(explained, sessions(CLOSING[:1], name="later"))
    explained.forget("Quillon")
    assert "errcheck" in explained.show(id)["text"]
    assert "Quillon" not in str([explained.schema_history(id), list(explained.sql("FROM versions"))])


def test_a_schema_that_quotes_a_withdrawn_event_is_hidden_at_once(explained):
    explained.source_withdraw("notes")
    assert not any("Quillon" in schema.text for schema in explained.schema_list())


def test_so_is_one_whose_remedy_came_from_another_episode(memory):
    deploy = {"action": "deploy", "text": "deploy the shop", "entity": "shop"}
    unlock = {"action": "unlock", "text": "release lock", "entity": "shop", "outcome": "ok", "source": "notes"}
    steps = [[deploy | {"outcome": "failed: lock held"}], [unlock], [deploy | {"outcome": "ok"}]]
    assert "succeeded after 'release lock'" in learned(memory, sessions(*steps * 2, repo=None))[0]
    memory.source_withdraw("notes")
    assert memory.schema_list() == []


def test_odd_calls_do_not_stop_a_sleep(memory):
    scripts = ["", "cd", "python -m", "''", "FOO=1", "cd .. && ./", "make " + "x" * 20_000, "'a(' -m [", "$(", "\u202e"]
    calls = [*(shell(text, "Error: no way", code) for text in scripts for code in (1, 0)), edit(""), edit("../")]
    calls += [{"action": "Bash", "args": args, "exit_code": 1} for args in ([], "ls", {"command": 7})]
    assert all(len(text) < 700 for text in learned(memory, sessions(*[calls] * 3)))


def test_one_users_lessons_reach_no_other(memory):
    learned(memory, sessions(CLOSING, CLOSING, user="ann"))
    assert len(DeltaCore(memory.path, user="ann").schema_list()) == 2
    assert DeltaCore(memory.path, user="bob").schema_list() == []


def failures_in(texts):
    return [text for text in texts if "failed" in text]


@pytest.mark.parametrize(("path", "is_sure"), [("cart/setup.py", True), ("repro.py", False)])
def test_one_edit_is_a_remedy_if_the_error_names_what_it_changed_in_a_file_that_is_kept(memory, path, is_sure):
    trace = f'Traceback (most recent call last):\n  File "{REPO}/{path}", line 3, in <module>\n'
    failed = shell("python -m cart", trace + "AttributeError: module 'rates' has no attribute 'load_all'", 1)
    steps = [failed, edit(path, "rates.load_all()", "rates.load_every()"), shell("python -m cart")]
    (text,) = failures_in(learned(memory, sessions(steps, [failed])))
    assert ("load_every" in text) == is_sure


def test_a_command_that_the_error_does_not_name_needs_a_second_episode(memory):
    failed = shell("make docs", "Error: the index is corrupt", 1)
    steps = [failed, shell("make clean"), shell("make docs")]
    assert "make clean" not in failures_in(learned(memory, sessions(steps, [failed])))[0]
    assert "make clean" in failures_in(learned(memory, sessions(steps, name="later")))[0]


def test_a_slip_that_explains_itself_comes_last_and_that_of_a_throwaway_script_not_at_all(memory):
    steps = [
        shell("go build ./...", "cart/sum.go:3:1: undefined: total", 1),
        shell("sphinx-build repro_issue repro_issue/out"),
        shell("python repro.py", "RuntimeError: Settings already configured.", 1),
    ]
    texts = learned(memory, sessions(*[steps] * 6), sessions(*[[shell("make test")]] * 2, name="t"))
    assert [text.split()[0] for text in texts] == ["To", "`go"]


@pytest.mark.parametrize(("top", "pooled"), [("/home/pat/shop-refunds", True), ("/home/pat/shopping", False)])
def test_a_worktree_under_another_name_is_of_its_repository(memory, top, pooled):
    def work(top):
        steps = [read("cart/total.go", top), read("cart/tax.go", top), shell("make test")]
        return sessions(steps, repo=top, name=top)

    assert bool(learned(memory, work(REPO), work(top))) == pooled


@pytest.mark.parametrize(
    ("question", "first"),
    [
        ("How do I run the tests?", "To run tests, use `make test`"),
        ("what's the command to lint", "To lint, use `make lint`"),
        ("how do I run the tests against staging?", "Set TARGET"),
    ],
)
def test_asked_how_to_do_a_usual_task_the_usual_command_comes_first(memory, question, first):
    aside = {"text": "Set TARGET to run the tests against staging"}
    learned(memory, sessions(*[[shell("make test"), shell("make lint")]] * 3), aside)
    assert memory.query(question).results[0].text.startswith(first)


def test_one_action_done_to_many_things_is_one_schema(memory):
    things = ["login", "profile", "search", "billing", "alerts", "export", "upload", "cart"]
    reviews = [{"action": "review", "text": f"review of the {thing} feature", "outcome": "ok"} for thing in things * 3]
    learned(memory, (review | {"episode": f"pr{number}"} for number, review in enumerate(reviews)))
    assert [schema.schema["support"] for schema in memory.schema_list()] == [24]
