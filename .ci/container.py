"""Runs the steps of the container file without a container: under a scratch folder, as this user, and on loopback."""

import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import urllib.request
from pathlib import Path
from string import Template

CHECKOUT = Path(__file__).resolve().parent.parent


def instructions(root, port):
    text = (CHECKOUT / "docs" / "deploy" / "Containerfile").read_text().replace("\\\n", " ")
    text = re.sub(r"(?<=[ ='])/(?=opt|data)", f"{root}/", text)
    for old, new in (("10001", os.getuid()), ("0.0.0.0", "127.0.0.1"), ("8420", port)):
        text = text.replace(old, str(new))
    return [line.split(" ", 1) for line in text.splitlines() if line and not line.startswith("#")]


def copy(sources, target):
    for source in (CHECKOUT / name for name in sources):
        if source.is_dir():
            shutil.copytree(source, target)
        else:
            Path(target).mkdir(parents=True, exist_ok=True)
            shutil.copy(source, target)


def build(root, port):
    """The image's environment, and its commands by their instruction."""
    env, commands = dict(os.environ), {}
    for instruction, rest in instructions(root, port):
        if instruction == "ENV":
            env |= dict(pair.split("=", 1) for pair in shlex.split(Template(rest).substitute(env)))
        elif instruction == "COPY":
            *sources, target = rest.split()
            copy(sources, target)
        elif instruction == "RUN":
            subprocess.run(["sh", "-c", rest], env=env, cwd=root, check=True)
        elif instruction in ("ENTRYPOINT", "CMD", "HEALTHCHECK"):
            commands[instruction] = json.loads(rest.removeprefix("CMD "))
        else:
            assert instruction in ("FROM", "USER", "VOLUME", "EXPOSE"), f"{instruction} would go untried"
    return env, commands


def main(root):
    root.mkdir()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    env, commands = build(root, port)
    options = {"env": env | {"HF_HUB_OFFLINE": "1", "no_proxy": "*"}, "cwd": root, "text": True}
    entry = commands["ENTRYPOINT"]
    subprocess.run([*entry, "init", "--quiet"], check=True, **options)
    token = subprocess.check_output([*entry, "token", "add", "backend", "--role", "admin"], **options).strip()

    def post(path, body):
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        request = urllib.request.Request(f"http://127.0.0.1:{port}{path}", json.dumps(body).encode(), headers)
        return json.load(urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60))

    with subprocess.Popen([*entry, *commands["CMD"]], stdout=subprocess.PIPE, **options) as server:
        try:
            print(server.stdout.readline(), end="")
            subprocess.run(commands["HEALTHCHECK"], check=True, **options)
            post("/ingest", {"text": "The customer cannot eat peanuts"})
            assert "peanuts" in post("/query", {"text": "food allergies"})["results"][0]["text"]
        finally:
            server.terminate()
    assert server.returncode == 0


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
