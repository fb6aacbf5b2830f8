"""The events of an agent's work."""


def ran(command, printed="", code=0):
    return {"action": "Bash", "args": {"command": command}, "result": printed or "done", "exit_code": code}


def mended(command, error, remedy):
    return [ran(command, error, 1), ran(remedy), ran(command)]


def exchange(request, answer, *calls):
    return [{"actor": "user", "text": request}, *calls, {"actor": "assistant", "text": answer}]
