import json

import pytest

from deltacore_cli.readers import tools
from deltacore_cli.readers.shell import names
from deltacore_cli.readers.tools import Edit, Effect
from store_format.events import Event

PATCH = "*** Begin Patch\n*** Update File: a.py\n@@ def f():\n-x = 1\n+x = 2\n*** End Patch"
DIFF = "diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-x = 1\n+x = 2\n"
REPLACED = Edit("a.py", "x = 1", "x = 2")


def call(tool, /, **args):
    return Event(action=tool, args=json.dumps(args))


def shell(command):
    return call("Bash", command=command)


@pytest.mark.parametrize(
    "event",
    [
        call("Edit", file_path="a.py", old_string="x = 1", new_string="x = 2"),
        call("MultiEdit", file_path="a.py", edits=[{"old_string": "x = 1", "new_string": "x = 2"}]),
        call("replace", file_path="a.py", old_string="x = 1", new_string="x = 2", instruction="bump"),
        call("StrReplace", path="a.py", old_string="x = 1", new_string="x = 2"),
        call("str_replace_editor", command="str_replace", path="a.py", old_str="x = 1", new_str="x = 2"),
        call("text_editor", action="patch", path="a.py", patch_text="@@\n-x = 1\n+x = 2"),
        call("apply_patch", input=PATCH),
        call("apply_patch", changes={"a.py": {"type": "update", "unified_diff": "@@ -1 +1 @@\n-x = 1\n+x = 2\n"}}),
        call("shell", command=["apply_patch", PATCH]),
        call("code_execution_tool", runtime="terminal", code="sed -i 's/x = 1/x = 2/' a.py"),
        shell("cd src && sed -i '' -e '3s|x = 1|x = 2|g' a.py && cat a.py"),
        shell("perl -pi -e 's/x = 1/x = 2/' a.py"),
        shell(f"git apply <<'EOF'\n{DIFF}EOF"),
        shell(f"cat <<'EOF' | patch -p1\n{DIFF}EOF"),
        shell("str_replace_editor str_replace a.py --old_str 'x = 1' --new_str 'x = 2'"),
    ],
)
def test_every_host_edits_alike(event):
    assert (tools.effect_of(event), tools.edits_of(event)) == (Effect.EDITS, [REPLACED])


@pytest.mark.parametrize(
    ("event", "edit"),
    [
        (call("write_file", file_path="a", content="x\n"), Edit("a", after="x\n", whole=True)),
        (shell("cat <<'EOF' > a\nrm -rf x \\\ny\nEOF"), Edit("a", after="rm -rf x \\\ny\n", whole=True)),
        (shell("echo x >> a"), Edit("a", after="x")),
        (shell("echo x | sudo tee a"), Edit("a", after="x", whole=True)),
        (shell("sed -i '2a import os' a"), Edit("a", after=" import os")),
        (shell("edit 3:4\nrm = 1\nend_of_edit"), Edit("", after="rm = 1")),
        (call("apply_patch", changes=[{"path": "a", "kind": "update"}]), Edit("a")),
        (call("Delete", path="a"), Edit("a", whole=True)),
    ],
)
def test_writes_appends_and_deletions(event, edit):
    assert tools.edits_of(event) == [edit]


@pytest.mark.parametrize(
    ("effect", "events"),
    [
        (Effect.LOOKS, [shell("cat a 2>/dev/null | sed -n 1p >&2"), shell("git log"), call("get_order")]),
        (Effect.LOOKS, [call("str_replace_editor", command="view", path="a"), call("google_web_search")]),
        (Effect.LOOKS, [shell("str_replace_editor view a"), shell("open a.py 10"), call("mcp__x__list_issues")]),
        (Effect.PLANS, [call("TodoWrite", todos=[]), call("update_plan"), call("think")]),
        (Effect.ACTS, [shell("pytest > log"), shell("echo x > a; python a"), shell("git branch -D old")]),
        (Effect.ACTS, [shell("curl -X POST host/jobs"), call("add_to_list"), call("deploy"), call("write_stdin")]),
    ],
)
def test_effects(effect, events):
    assert [tools.effect_of(event) for event in events] == [effect] * len(events)


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("cd api && CI=1 npm run test:unit -- -t cart 2>&1 | tail", ["npm run test:unit"]),
        ("rm -rf build && pytest tests", ["rm", "pytest"]),
        ("python3 -u manage.py migrate shop", ["python3 manage.py migrate"]),
        ("python -m pip install x; python -m pytest tests", ["python -m pip install", "python -m pytest"]),
        ("python -c 'import a.py'", ["python"]),
        ("docker run nginx && docker compose up -d", ["docker run", "docker compose up"]),
        ("gh pr create --fill && \\\n git push origin main", ["gh pr create", "git push"]),
        ("npx jest cart", ["npx jest"]),
        ("sed -i s/a/b/ f && git status", []),
    ],
)
def test_names(script, expected):
    assert names.of_script(script) == expected
