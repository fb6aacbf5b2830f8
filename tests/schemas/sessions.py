"""A coding agent's calls, as events."""

REPO = "/home/pat/shop"
UNCHECKED = "cart/total.go:12:9: Error return value is not checked (errcheck)"
UNUSED = "cart/tax.go:4:6: func oldRate is unused (unused)"


def shell(command, output="ok", code=0):
    return {"action": "Bash", "args": {"command": command}, "result": output, "exit_code": code}


def edit(path, before="a := 1", after="a := 2", top=REPO):
    return {"action": "Edit", "args": {"file_path": f"{top}/{path}", "old_string": before, "new_string": after}}


def read(path, top=REPO):
    return {"action": "Read", "args": {"file_path": f"{top}/{path}"}, "outcome": "ok"}


def sessions(*steps_of_each, repo=REPO, name="s", **fields):
    for number, steps in enumerate(steps_of_each):
        for place, step in enumerate(steps):
            yield {"id": f"{name}{number}-{place}", "episode": f"{name}{number}", "repo": repo, **fields, **step}


def mended(error, path, before, after):
    return [shell("make lint 2>&1 | tail", error, 1), read(path), edit(path, before, after), shell("make lint")]


CLOSING = mended(UNCHECKED, "cart/total.go", "f.Close()", "_ = f.Close()")
