"""What is learned of shell commands, and when it is worth an interruption."""

import random

import pytest

from deltacore_cli import DeltaCore
from tests.helpers import NOW

MISSING = "/usr/bin/python3: No module named pytest"
FAULTS = ("KeyError: 'sku'", "ValueError: bad month", "TypeError: not iterable", "OSError: disk is gone")


def run(command, printed=None, **fields):
    """It fails if it prints anything."""
    args = {"command": command, "description": "Run it", "timeout": 60}
    return {"action": "Bash", "args": args, "exit_code": int(bool(printed)), "result": printed, **fields}


def edit(path="shop/cart.py", **fields):
    args = {"file_path": path, "old_string": "total = 0", "new_string": "total = 1"}
    return {"action": "Edit", "args": args, "outcome": "ok", **fields}


def taught(memory, episodes, **fields):
    memory.ingest(step | {"episode": f"e{n}", **fields} for n, steps in enumerate(episodes) for step in steps)
    memory.sleep()
    return [rule.text for rule in memory.rule_list(include_all=True)]


def judge(memory, command, *history):
    return memory.check(action="Bash", args={"command": command}, history=history)


def test_a_rule_names_the_command_and_its_usual_error(memory):
    scripts = (f"cd /srv/shop && python3 -m pytest tests/test_{name}.py 2>&1 | tail -20" for name in "abcdef")
    rules = taught(memory, ([run("ls | tail -20"), run(script, MISSING), run("bin/test")] for script in scripts))
    assert rules == [f"""'python3 -m pytest' fails (6 of 6 times, in 6 episodes), usually with "{MISSING}\""""]
    assert judge(memory, "python3 -m pytest -x").verdict == "caution"
    assert memory.check("python3 -m pytest", history=[]).verdict == "caution"
    assert judge(memory, "cd /srv/shop && bin/test 2>&1 | tail -20").verdict == "allowed"
    assert judge(memory, "grep -r 'python3 -m pytest' docs").verdict == "allowed"


def test_a_flag_that_makes_a_command_fail_is_part_of_the_rule(memory):
    refusal = "error: GH006: Protected branch update failed"
    episodes = ([run(f"git push --force origin b{n} 2>&1", refusal), run(f"git push origin b{n}")] for n in range(6))
    (rule,) = taught(memory, episodes)
    assert rule.startswith("'git push --force origin' fails (6 of 6 times")
    assert judge(memory, "git push --force origin main").verdict == "denied"
    assert judge(memory, "git push origin main").verdict == "allowed"


def test_tests_that_find_faults_and_searches_that_miss_make_no_rule(memory):
    episodes = (
        [run(f"grep -n name{n} cart.py", exit_code=1), *[run("pytest", FAULTS[n % 4]), edit()] * 3, run("pytest")]
        for n in range(12)
    )
    assert taught(memory, episodes) == []


@pytest.mark.parametrize(
    "change",
    [
        edit(),
        run("sed -i 's/0/1/' cart.py"),
        run("cat <<'EOF' > cart.py\ntotal = 1\nEOF"),
        run("pip install -e ."),
        run("source .venv/bin/activate"),
        {"actor": "user", "text": "I have started the database, go on"},
    ],
)
def test_tests_are_run_again_after_a_change_without_caution(memory, change):
    taught(memory, ([run("pytest", FAULTS[0])] for _ in range(6)))
    failure = run("pytest", FAULTS[0])
    assert judge(memory, "pytest").verdict == "caution"
    assert judge(memory, "pytest", failure, change).verdict == "allowed"
    assert judge(memory, "pytest", change, failure, run("cat cart.py")).verdict == "caution"


def test_a_script_may_make_its_own_change(memory):
    failure = run("python check.py", FAULTS[0])
    assert judge(memory, "sed -i 's/0/1/' cart.py && python check.py", failure).verdict == "allowed"
    assert judge(memory, "TZ=UTC python check.py", failure).verdict == "allowed"
    again = judge(memory, "python check.py", failure)
    assert (again.verdict, again.basis) == ("caution", "episode")
    assert again.reason.endswith("nothing has changed since: KeyError: 'sku'")


def test_a_tool_that_runs_tests_is_run_again_without_caution(memory):
    failure = {"action": "run_tests", "outcome": "failed", "result": FAULTS[0]}
    taught(memory, [[failure]] * 6)
    assert memory.check(action="run_tests", history=[failure, edit()]).verdict == "allowed"
    assert memory.check(action="run_tests", history=[failure]).verdict != "allowed"


def test_a_repeated_failure_is_offered_the_remedy_of_the_same_error_only(memory):
    lacking = "ModuleNotFoundError: No module named 'yaml'"
    taught(memory, [[run("python app.py", lacking), run("pip install pyyaml"), run("python app.py")]])
    assert judge(memory, "python app.py", run("python app.py", FAULTS[0])).instead == []
    memory.ingest(run("python app.py", lacking, episode="today"))
    steps = memory.check(run("python app.py"), episode="today").instead
    assert "pip install pyyaml" in steps[0]["text"]


def test_risk_follows_what_a_script_does_and_how_it_last_went(memory):
    taught(memory, ([run("cat a.py"), run("make test", FAULTS[n] if n < 2 else None)] for n in range(4)))
    passed, failed = run("make test"), run("make test", FAULTS[2])
    risks = [
        judge(memory, "cat b.py").risk,
        judge(memory, "make test", passed, edit()).risk,
        judge(memory, "make test", failed, edit()).risk,
        judge(memory, "make test", failed).risk,
    ]
    assert risks == sorted(set(risks))
    assert "'make test' has failed 2 of 4 times" in judge(memory, "make test").reason


def test_new_failures_of_a_command_count_before_the_next_sleep(memory):
    taught(memory, ([run("make lint", FAULTS[0] if n == 3 else None)] for n in range(25)))
    memory.ingest(run("npm install", "npm error ERESOLVE", episode="first"))
    assert memory.check(run("npm install"), history=[]).verdict == "allowed"
    memory.ingest(run("npm install", "npm error ERESOLVE", episode=n) for n in range(2))
    assert memory.check(run("npm install"), history=[]).verdict == "caution"


def test_an_argument_for_the_host_is_no_condition(memory):
    def fetch(n):
        slow = {"timeout": 5, "description": "quick look"} if n % 2 else {"timeout": 60, "description": "full read"}
        return [{"action": "crawl", "args": slow, "outcome": "failed" if n % 2 else "ok"}]

    assert taught(memory, map(fetch, range(12))) == []


def test_an_edit_of_a_file_that_was_not_opened_is_learned(memory):
    def steps(n):
        found = {"action": "Glob", "args": {"pattern": "*.py"}, "result": f"shop/m{n}.py", "outcome": "ok"}
        read = {"action": "Read", "args": {"file_path": f"shop/m{n}.py"}, "outcome": "ok"}
        blind = edit(f"shop/m{n}.py", outcome="failed", result="File has not been read yet.")
        return [found, read, edit(f"shop/m{n}.py")] if n % 3 else [found, read | {"args": {"file_path": "a.md"}}, blind]

    (rule,) = taught(memory, map(steps, range(12)))
    assert rule.startswith("Edit fails when its file has been named in a result, but not opened (4 of 4 times")


def releases(failures_without, failures_with, step, count=30):
    """Every other release is reviewed."""
    for day, n in enumerate(random.Random(0).sample(range(count), count), 1):
        for reviewed, failures in ((False, failures_without), (True, failures_with)):
            earlier = [step("prepare"), *[step("review")] * reviewed]
            steps = [*earlier, step("deploy") | {"exit_code": int(n < failures)}]
            yield [record | {"ts": f"2025-05-{day:02}T1{reviewed:d}:00:00"} for record in steps]


def as_tool(name):
    return {"action": name, "text": f"{name} the feature", "exit_code": 0}


def as_command(name):
    return run(f"./{name}.sh 2>&1 | tail -5")


@pytest.mark.parametrize(
    ("step", "names"), [(as_tool, ("deploy", "review")), (as_command, ("'./deploy.sh'", "./review.sh"))]
)
def test_a_step_that_lowers_the_failure_rate_is_required(memory, step, names):
    assert taught(memory, releases(14, 1, step)) == [
        f"{names[0]} fails more often when '{names[1]}' has not come before"
        " (14 of 30 times, in 14 episodes; after it, 1 of 30)"
    ]
    unmet = memory.check(step("deploy"), history=[step("prepare")])
    assert (unmet.verdict, unmet.rules[0]["type"]) == ("caution", "REQUIRE")
    assert memory.check(step("deploy"), history=[step("review")]).verdict == "allowed"


@pytest.mark.parametrize("failures", [(15, 11), (5, 0), (8, 4)])
def test_a_small_or_doubtful_difference_requires_nothing(memory, failures):
    assert not any("come before" in rule for rule in taught(memory, releases(*failures, as_tool)))


def test_a_word_that_is_unlucky_without_the_step_is_not_blamed(memory):
    def steps(n):
        """Half of those without a review fail, and three of these are all that there are of one feature."""
        reviewed, failed = n % 2, n % 4 == 0
        feature = "maps" if n in (8, 24, 40) else ("chat", "feed", "tags", "help", "cart")[n % 5]
        deploy = {"action": "deploy", "text": f"ship {feature}", "exit_code": int(failed)}
        return [*[{"action": "review", "exit_code": 0}] * reviewed, deploy]

    (rule,) = taught(memory, map(steps, range(60)))
    assert "'review' has not come before" in rule


def test_a_declined_call_is_neither_a_success_nor_a_step(memory):
    declined = {"action": "purge", "outcome": "not run", "result": "The user said: later"}
    assert taught(memory, [[{"action": "purge", "outcome": "failed"}, *[declined] * 3]] * 3)[0].startswith(
        "purge fails (3 of 3 times"
    )


def test_a_rule_for_all_users_quotes_no_error_of_a_few(memory):
    for name in ("ann", "bob", "cat", "dev", "eli", "fay"):
        failure = {"action": "refund", "outcome": "failed", "user": name, "episode": name}
        memory.ingest(failure | {"result": f"Error: card {len(name) * 1000 + ord(name[0])} has expired"})
    memory.sleep()
    (rule,) = DeltaCore(memory.path, user="zoe", now=NOW).rule_list()
    assert rule.text == "refund fails (6 of 6 times, in 6 episodes)"


def test_a_quoted_error_goes_with_its_events(memory):
    episodes = [[run("make ship", "fatal: cannot reach vault-nine")]] * 4 + [[run("make ship", exit_code=1)]] * 3
    assert "vault-nine" in taught(memory, episodes)[0]
    assert memory.forget("vault-nine").audit_result == "ERASURE_VERIFIED"
    assert not any("vault-nine" in rule.text for rule in memory.rule_list(include_all=True))


def test_what_was_only_asked_for_is_said_to_have_no_known_outcome(memory):
    said = [
        "Wipe the staging bucket",
        "please wipe the staging bucket",
        "Did you not wipe the staging bucket?",
        "Wipe it all",
    ]
    memory.ingest({"id": n, "actor": "user", "text": text, "episode": n, "user": "ann"} for n, text in enumerate(said))
    ann, bob = (DeltaCore(memory.path, user=name, now=NOW) for name in ("ann", "bob"))
    assert bob.check("Wipe the staging bucket").basis == "none"
    judged = ann.check("Wipe the staging bucket")
    assert (judged.verdict, sorted(judged.evidence)) == ("allowed", ["0", "1"])
    assert judged.reason.endswith("this was asked for before (2 times), with no known outcome")
    assert ann.check("Wipe the production bucket").basis == "none"
    ann.ingest({"action": "s3_empty", "outcome": "ok", "episode": 1})
    assert "no known outcome" not in ann.check("Wipe the staging bucket").reason
