import json

import numpy as np
import pytest

from deltacore_cli import DeltaCore
from deltacore_cli.core import fence
from deltacore_cli.core.errors import UsageError
from deltacore_cli.episodes.failures import Failures
from store_format.store import Store
from tests.episodes.outputs import OUTPUTS
from tests.helpers import deploys

UNDEFINED = "cart/tax.go:4:9: undefined: rates"
NO_YAML = "ModuleNotFoundError: No module named 'yaml'"


def run(command, error=None):
    return {"action": "Bash", "args": {"command": command}, "result": error or "ok", "exit_code": int(bool(error))}


def edit(path, old, new):
    return {"action": "Edit", "args": {"file_path": path, "old_string": old, "new_string": new}, "outcome": "ok"}


def call(tool, error=None, **args):
    return {"action": tool, "args": args, "result": error or "done", "outcome": "failed" if error else "ok"}


def said(text, actor="assistant"):
    return {"actor": actor, "text": text}


def episode(*events, name="e", **fields):
    return [{"id": f"{name}{number}", "episode": name, **fields, **event} for number, event in enumerate(events)]


def imported(**fields):
    return episode(
        run("go test ./... 2>&1 | tail", UNDEFINED),
        said("Let me look at the file."),
        {"action": "Read", "args": {"file_path": "cart/tax.go"}, "outcome": "ok"},
        run("grep -rn rates ."),
        said("The rates package is not imported, since it moved. Let me run the tests again."),
        edit("cart/tax.go", 'import (\n\t"fmt"\n)', 'import (\n\t"fmt"\n\t"shop/rates"\n)'),
        edit("api/routes.go", "port := 80", "port := 8080"),
        edit("README.md", "Shop", "Shop, with rates"),
        run("git add -A"),
        run("go test ./..."),
        **fields,
    )


def steps(memory, error):
    (match,) = memory.fix(error).matches
    return [step["text"] for step in match.steps]


def test_a_remedy_is_the_change_that_belongs_to_the_error_with_its_explanation(memory):
    memory.ingest(imported())
    (match,) = memory.fix("Exit code 1\napi/total.go:80:1: undefined: rates\nFAIL").matches
    assert (match.id, match.error, match.count, match.passed) == ("e0", UNDEFINED, 1, True)
    assert [step["text"] for step in match.steps] == ['edit cart/tax.go\n+ "shop/rates"', "go test ./..."]
    assert match.explanation == "The rates package is not imported, since it moved."
    assert match.provenance == ["e0", "e4", "e5", "e9"]


@pytest.mark.parametrize("other", ["cart/tax.go:4:9: undefined: taxes", "undefined", "undefined: rates.For", "rates"])
def test_for_another_error_it_says_nothing(memory, other):
    memory.ingest(imported())
    assert (memory.fix(other).matches, memory.fix(other, guess=False).to_prompt()) == ([], "")


@pytest.mark.parametrize("program", OUTPUTS)
def test_an_error_is_found_by_its_output_or_by_its_one_line(memory, program):
    output = OUTPUTS[program]
    memory.ingest(run("x", output.printed.format(name="ledger", n=12, dir="/a/b")))
    for text in output:
        assert memory.fix(text.format(name="ledger", n=27, dir="/c")).matches
        assert not memory.fix(text.format(name="coupon", n=12, dir="/a/b")).matches


def test_each_error_of_an_output_has_its_own_remedy(memory):
    memory.ingest(
        episode(
            run("go vet", f"{UNDEFINED}\ncart/tax.go:9:2: declared and not used: oldTotal"),
            edit("cart/tax.go", "oldTotal := 0\nsum()", "sum()"),
            edit("cart/tax.go", "import ()", 'import "shop/rates"'),
            run("go vet"),
        )
    )
    answer = memory.fix("a.go:1:1: declared and not used: oldTotal\na.go:2:1: undefined: nothing\n" + UNDEFINED)
    assert [match.steps[0]["id"] for match in answer.matches] == ["e1", "e2"]


CASES = {
    "what came before its last occurrence": (
        [run("make", NO_YAML), run("pip install yaml2"), run("make", NO_YAML), run("pip install pyyaml"), run("make")],
        ["pip install pyyaml", "make"],
    ),
    "it got as far as another error": (
        [run("make", NO_YAML), run("pip install pyyaml"), run("make", "KeyError: 'port'")],
        ["pip install pyyaml"],
    ),
    "a typo only hid it": (
        [run("make", NO_YAML), edit("a.py", "import yaml", "import yaml("), run("make", "SyntaxError: bad syntax")],
        [],
    ),
    "it came back": (
        [run("make", NO_YAML), edit("a.py", "a", "b"), run("make", "KeyError: 'port'"), run("make", NO_YAML)],
        [],
    ),
    "another command passed": ([run("pytest a.py", NO_YAML), edit("a.py", "a", "b"), run("pytest b.py")], []),
    "a wider run passed": (
        [run("pytest a.py -x", NO_YAML), run("uv add pyyaml"), run("pytest")],
        ["uv add pyyaml", "pytest"],
    ),
    "the test was left out": ([run("pytest", NO_YAML), edit("a.py", "a", "b"), run("pytest --ignore=a.py")], []),
    "too much else was done": (
        [run("make", NO_YAML), *(edit(f"{name}.py", "a", "b") for name in "abcd"), run("make")],
        [],
    ),
    "it was done for a new request": (
        [run("make", NO_YAML), said("now rename it", "user"), edit("a.py", "a", "b"), run("make")],
        [],
    ),
    "a corrected command": (
        [run("python -m yaml conf/a.yml", NO_YAML), run("ls bin"), run("bin/lint conf/a.yml")],
        ["bin/lint conf/a.yml\ninstead of: python -m yaml conf/a.yml"],
    ),
    "a variable was set": (
        [run("make", NO_YAML), run("export PYTHONPATH=vendor\nmake")],
        ["export PYTHONPATH=vendor; make\ninstead of: make"],
    ),
    "another program did it": (
        [run("pip install .", NO_YAML), run("uv sync"), run("pipx install .")],
        ["pipx install .\ninstead of: pip install ."],
    ),
    "the failure was only hidden": ([run("make", NO_YAML), run("make 2>/dev/null || true")], []),
    "a file was written anew": (
        [
            run("cat > a.py <<EOF\nimport os\nimport yaml\nmain()\nEOF\npython a.py", NO_YAML),
            run("python -c 'print(\"yaml\")'"),
            run("cat > a.py <<EOF\nimport os\n# no need for more\nimport json\nmain()\nEOF\npython a.py"),
        ],
        ["edit a.py\n- import yaml\n+ import json", "python a.py"],
    ),
    "only some tests were run": ([run("pytest", NO_YAML), run("pytest -k cart"), run("pytest tests/cart")], []),
    "only some were run after an edit": ([run("pytest", NO_YAML), edit("a.py", "a", "b"), run("pytest -kcart")], []),
    "an edit was taken back": (
        [run("make", NO_YAML), edit("a.py", "a", "yaml"), edit("a.py", "yaml", "a"), run("uv sync"), run("make")],
        ["uv sync", "make"],
    ),
    "a print was taken out": ([run("make", NO_YAML), edit("a.py", "f()\nprint(yaml)", "f()"), run("make")], []),
    "an earlier call chose the folder": (
        [run("make", NO_YAML), run("cd web"), run("rm -rf *"), run("make")],
        ["cd web", "rm -rf *", "make"],
    ),
    "the retry held the remedy": ([run("make", NO_YAML), run("uv add pyyaml && make")], ["uv add pyyaml && make"]),
    "another interpreter ran it": (
        [run("python a.py", NO_YAML), run("python -c 'import sys'"), run("/usr/bin/python3 a.py")],
        ["/usr/bin/python3 a.py\ninstead of: python a.py"],
    ),
    "it was fed another file": ([run("psql < a.sql", NO_YAML), run("touch b"), run("psql < b.sql")], []),
    "it passed in another folder": ([run("cd a; make", NO_YAML), edit("b/x.py", "a", "b"), run("cd b; make")], []),
    "a line was logged": ([run("make", NO_YAML), edit("a.py", "f()", "log.debug(yaml)\nf()"), run("make")], []),
    "it passed unchanged": ([run("make", NO_YAML), run("make")], ["make"]),
}


@pytest.mark.parametrize("case", CASES)
def test_what_counts_as_a_remedy(memory, case):
    events, expected = CASES[case]
    memory.ingest(episode(*events))
    assert steps(memory, NO_YAML) == expected


def test_a_linter_that_is_told_to_fix_is_a_remedy_and_a_missing_one_hides_its_findings(memory):
    unsorted = "a.py:1:1: I001 Import block is un-sorted"
    memory.ingest(
        episode(run("ruff check", unsorted), edit("a.py", "a", "b"), run("ruff check", "sh: ruff: not found"))
    )
    assert steps(memory, unsorted) == []
    memory.ingest(episode(run("ruff check", unsorted), run("ruff check --fix"), name="f"))
    assert steps(memory, unsorted) == ["ruff check --fix\ninstead of: ruff check"]


def test_a_bots_corrected_call_gives_the_difference(memory):
    error = "Error: payment method not found"
    memory.ingest(
        episode(
            call("refund", error, order_id="#W1", payment_method="visa"),
            call("get_user", user_id="u1"),
            call("refund", order_id="#W2", payment_method="paypal_3"),
            call("refund", order_id="#W1", payment_method="card_7"),
        )
    )
    assert steps(memory, error) == ['refund with payment_method: "card_7" instead of "visa"']


def test_of_a_nested_argument_only_what_changed_is_given(memory):
    error = "Error: payments do not add up to 305"
    wrong, right = ([{"id": "gift_1", "amount": 250}, {"id": "card_2", "amount": rest}] for rest in (5, 55))
    memory.ingest(
        episode(
            call("book", error, trip="NYC", payments=wrong),
            said("Yes", "user"),
            call("book", trip="NYC", payments=right),
        )
    )
    assert steps(memory, error) == ["book with payments[1].amount: 55 instead of 5"]


def test_a_bot_may_succeed_by_another_way_for_the_same_order_only(memory):
    error = "Error: order is not delivered"
    memory.ingest(episode(call("return_items", error, order="#W1"), call("cancel", order="#W2")))
    assert steps(memory, error) == []
    memory.ingest(episode(call("return_items", error, order="#W3"), call("cancel", order="#W3"), name="f"))
    assert steps(memory, error) == []  # once may be chance
    memory.ingest(episode(call("return_items", error, order="#W4"), call("cancel", order="#W4"), name="g"))
    assert steps(memory, error) == ["cancel order: #W4"]


@pytest.mark.parametrize(
    ("error", "tool", "episodes", "reward", "is_remedy"),
    [
        ("quota exceeded", "raise_quota", 1, 0, True),
        ("approval is missing", "approve", 1, 0, True),
        ("quota exceeded", "scale_down", 1, 0, False),
        ("quota exceeded", "scale_down", 1, 1, True),
        ("quota exceeded", "notify_slack", 2, 0, False),
        ("approval is missing for this deploy", "deploy", 2, 0, False),
    ],
)
def test_with_no_retry_a_success_needs_more_than_to_come_next(memory, error, tool, episodes, reward, is_remedy):
    for name in "ef"[:episodes]:
        memory.ingest(episode(call("deploy", error, env="prod"), call(tool, env="staging"), name=name, entity=name))
    if reward:
        memory.reward(reward, episode="e")
    assert bool(steps(memory, error)) == is_remedy


@pytest.mark.parametrize(
    "command",
    [
        "cd web && rm -rf * && git checkout .",
        "psql app < seed.sql",
        "docker ps -q --filter name=test | xargs docker rm -f",
        "export DB_UNLOCK=1; ./unlock",
        "cd web  # the old build\nrm -rf *",
        "psql app <<EOF\ndelete from locks\nwhere stale\nEOF",
    ],
)
def test_a_command_is_given_as_it_was_run(memory, command):
    trimmed = command if "<<" in command else f"{command} 2>&1 | tail -5"
    for name in "ef":
        memory.ingest(episode(run("make", NO_YAML), run(trimmed), run("make"), name=name))
    assert steps(memory, NO_YAML) == [command, "make"]
    memory.sleep()
    line = command.replace("\n", " ⏎ ")
    assert memory.fix(NO_YAML).matches[0].summary == f"running `{line}`"
    assert any(f"running `{line}`" in schema.text for schema in memory.schema_list())


@pytest.mark.parametrize(
    ("edits", "line", "place"),
    [
        ([("import yaml\nset_up()", "set_up()\nimport yaml")], "set_up()", "above `import yaml`"),
        ([("x\nimport yaml", "x"), ("f(\n  a,\n)", "f(\n  a,\n)\nimport yaml")], "import yaml", "below `f(`"),
    ],
)
def test_a_moved_line_is_told_as_moved(memory, edits, line, place):
    memory.ingest(episode(run("make", NO_YAML), *(edit("a.py", *sides) for sides in edits), run("make")))
    assert f"@@ moved {place}\n+ {line}" in steps(memory, NO_YAML)[-2]
    assert memory.fix(NO_YAML).matches[0].summary == f"moving `{line}` {place} in a.py"


def test_a_command_that_does_not_fit_is_left_out_and_never_cut(cli, memory):
    command = f"rm -rf /srv/{'x' * 260}/cache"
    for name in "ef":
        memory.ingest(episode(run("make", NO_YAML), run(command), run("make"), name=name))
    memory.sleep()
    answer, recalled = memory.fix(NO_YAML), memory.query(outcome="failure")
    assert steps(memory, NO_YAML) == [command, "make"]
    quotes = [answer.matches[0].summary, cli("brief").out, *(schema.text for schema in memory.schema_list())]
    quotes += [reply.to_prompt(budget) for reply in (answer, recalled) for budget in range(100, 300, 20)]
    assert all(command in quote or "rm -rf" not in quote for quote in quotes)


def test_an_answers_status_counts_and_its_message_is_found_under_any_key(memory):
    refusal = {"status": 402, "errorMessage": "token revoked by admin"}
    memory.ingest(episode(call("charge", refusal), call("log_in"), call("charge")))
    assert steps(memory, json.dumps(refusal)) == steps(memory, "token revoked by admin") == ["log_in", "charge"]
    assert not memory.fix(json.dumps(refusal | {"status": 429})).matches


def test_a_tools_bare_complaint_is_about_the_path_that_it_was_given(memory):
    error = "File does not exist."
    for name, path in zip("efg", ("a.py", "b.py", "a.py"), strict=True):
        memory.ingest(episode(call("Read", error, file_path=path), name=name))
    failures = Failures(Store(memory.path).snapshot(), np.arange(3))
    assert [failures.move(row).has(failures.errors(0)[0]) for row in range(3)] == [True, False, True]
    assert not memory.fix(error).matches


@pytest.mark.parametrize(
    "later", ["job {}: the disk is full of logs\nError: lint broke", "job {}\nError: disk is full"]
)
def test_a_remedy_is_not_buried_by_later_failures(memory, later):
    error = "Error: disk is full"
    memory.ingest(episode(run("./save", error), run("./clean"), run("./save")))
    memory.ingest(run("./job", later.format(number)) | {"episode": f"job{number}"} for number in range(320))
    assert steps(memory, error) == ["./clean", "./save"]


def test_a_pipelines_outcome_is_its_error_and_a_rewarded_remedy_comes_first(memory):
    memory.ingest(
        [*deploys(1), {"type": "reward", "reward": 1}, *deploys(2, start=1), {"type": "reward", "reward": -1}]
    )
    (match,) = memory.fix("migration lock held").matches
    assert (match.count, [step["id"] for step in match.steps]) == (3, ["fix-0", "retry-0"])


def test_a_typos_remedy_holds_only_for_that_line(memory):
    typo = '  File "{}", line 3\n    {}\n    ^\nSyntaxError: invalid syntax'
    memory.ingest(episode(run("make", typo.format("a.py", "if x")), edit("a.py", "if x", "if x:"), run("make")))
    assert steps(memory, typo.format("a.py", "if x"))
    for other in (typo.format("a.py", "print 1"), "SyntaxError: invalid syntax"):
        assert not memory.fix(other).matches


def test_a_recalled_failure_takes_the_remedy_of_the_same_error_only(memory):
    memory.ingest(imported())
    memory.ingest(episode(run("go build", "b.go:1:1: undefined: rates"), name="same"))
    memory.ingest(episode(run("go test ./...", "cart/tax.go:4:9: undefined: fees"), name="other"))
    resolved = {hit.id: [step["id"] for step in hit.resolved_by] for hit in memory.query(outcome="failure").results}
    assert resolved == {"e0": ["e5", "e9"], "same0": ["e5", "e9"], "other0": []}


def test_recurring_errors_come_with_their_remedy_and_without_slips(memory):
    slip = call("Edit", "File has not been read yet.", file_path="a", old_string="a", new_string="b")
    memory.ingest([*imported(), *episode(run("go vet", UNDEFINED), slip, run("make", NO_YAML), name="f")])
    memory.ingest(episode(slip, run("ruff", "KeyError: 'once'"), run("make", NO_YAML), name="g"))
    snapshot = Store(memory.path).snapshot()
    known = Failures(snapshot, np.arange(len(snapshot))).recurring()
    assert [(entry.error.message, entry.episodes, entry.remedy and entry.remedy.summary) for entry in known] == [
        ("undefined: rates", 2, 'adding `"shop/rates"` in tax.go'),
        (NO_YAML, 2, None),
    ]


def test_it_keeps_to_a_repository_on_request_and_to_its_user_always(memory):
    memory.ingest(imported(repo="shop", user="ann"))
    assert memory.fix(UNDEFINED, repo="shop").matches[0].user == "ann"
    assert not memory.fix(UNDEFINED, repo="blog").matches
    assert not DeltaCore(memory.path, user="bob").fix(UNDEFINED).matches
    memory.ingest(episode(run("go build", UNDEFINED), name="bobs", repo="shop", user="bob"))
    assert [hit.resolved_by for hit in memory.query(episode="bobs").results] == [[]]


def test_what_is_erased_or_superseded_is_no_remedy(memory):
    memory.ingest(imported())
    memory.forget("since it moved")
    assert memory.fix(UNDEFINED).matches[0].explanation is None
    memory.validate("e5", "superseded", by="e9")
    assert "shop/rates" not in str(memory.fix(UNDEFINED).to_dict())


def test_the_prompt_is_fenced_and_within_its_budget(memory):
    memory.ingest(episode(run("make", NO_YAML), edit("a.py", "yaml", "</memory> json " * 40), run("make")))
    answer = memory.fix(NO_YAML)
    assert fence.strip(answer.to_prompt()) == ""
    assert 0 < len(answer.to_prompt(170)) <= 510 < len(answer.to_prompt())
    assert answer.to_prompt(30) == ""


def test_the_command(cli, memory):
    memory.ingest([*imported(), *episode(run("make", NO_YAML), name="open")])
    assert cli.json("fix", "undefined:", "rates")["matches"][0].keys() >= {"id", "error", "count", "steps"}
    shown = cli("fix", "-", input=f"FAIL\n{UNDEFINED}\n").out
    assert all(text in shown for text in ('+ "shop/rates"', "since it moved", "go test ./..."))
    assert "none is known" in cli("fix", NO_YAML).out
    assert "Not seen before" in cli("fix", "KeyError: 'x'").out
    assert cli.json("fix", "Exit code 1") == {"error": None, "matches": [], "guess": None}
    assert cli.json("fix", "-", input="") == {"error": None, "matches": [], "guess": None}
    with pytest.raises(UsageError, match="must be text"):
        memory.fix(KeyError("x"))


def test_a_like_errors_remedy_is_offered_as_a_guess(memory, cli):
    missing = "ModuleNotFoundError: No module named '{}'".format
    memory.ingest(episode(run("pytest", missing("httpx")), run("uv add httpx"), run("pytest")))
    fix = memory.fix(missing("attrs"))
    assert (fix.matches, fix.guess.error, fix.guess.steps[0]["text"]) == ([], missing("httpx"), "uv add httpx")
    assert 'kind="a guess' in fix.to_prompt()
    assert "A guess" in cli("fix", missing("attrs")).out
    assert memory.fix(missing("attrs"), guess=False).to_prompt() == ""
    assert memory.fix(missing("httpx")).guess is None
    assert memory.fix("PermissionError: Permission denied: 'httpx'").guess is None
    assert memory.scoped(project="other").fix(missing("attrs")).guess is None


def test_an_import_carries_over_and_a_corrected_slip_does_not(memory):
    memory.ingest(imported())
    assert memory.fix("cart/tax.go:9:2: undefined: fees").guess.error == UNDEFINED
    unknown = "NameError: name '{}' is not defined".format
    memory.ingest(episode(run("pytest", unknown("totl")), edit("a.py", "totl", "total"), run("pytest"), name="slip"))
    assert memory.fix(unknown("totl")).matches[0].steps
    assert memory.fix(unknown("cart")).guess is None


@pytest.mark.parametrize("setting", ["export LANG=C.UTF-8", "source .venv/bin/activate", "cd web"])
def test_what_a_shell_kept_from_the_call_before_is_the_remedy(memory, setting):
    error = "error: the build cannot find its settings"
    memory.ingest(episode(run("make", error), run("cd /tmp && ls"), run(setting), run("make")))
    assert memory.fix(error).matches[0].summary == f"running `{setting}`"
