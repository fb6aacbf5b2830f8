"""All that a program can depend on, a line for each. `python -m tests.surface` adds what is new to the record."""

import inspect
from dataclasses import fields, is_dataclass

import typer

import deltacore_cli
from deltacore_cli.commands import build
from deltacore_cli.serving.autogen import DeltaCoreMemory
from deltacore_cli.serving.langgraph import DeltaCoreStore
from deltacore_cli.serving.rest import app
from deltacore_cli.settings import Settings
from tests.helpers import ROOT

RECORD = ROOT / "fixtures" / "surface.txt"


def recorded():
    return set(RECORD.read_text().splitlines())


def present():
    classes = [*(getattr(deltacore_cli, name) for name in deltacore_cli.__all__), DeltaCoreMemory, DeltaCoreStore]
    return {
        *(f"python {line}" for each in classes for line in _members(each)),
        *_options(typer.main.get_command(build()), "deltacore"),
        *(f"setting {key}" for key in Settings().flat()),
        *_routes(app.build(None, print).openapi()),
    }


def _members(cls):
    yield cls.__name__
    if is_dataclass(cls):
        yield from (f"{cls.__name__}.{field.name}" for field in fields(cls))
    for name, function in vars(cls).items():
        if inspect.isfunction(function) and ((name == "__init__" and not is_dataclass(cls)) or name[0] != "_"):
            yield f"{cls.__name__}.{name}()"
            for at, parameter in enumerate(list(inspect.signature(function).parameters.values())[1:], 1):
                place = "" if parameter.kind == parameter.KEYWORD_ONLY else f" at {at}"
                yield f"{cls.__name__}.{name}({parameter.name}{place})"


def _options(command, path):
    yield path
    for parameter in command.params:
        yield from (f"{path} {name}" for name in parameter.opts + parameter.secondary_opts if name.startswith("-"))
    for name, child in getattr(command, "commands", {}).items():
        yield from _options(child, f"{path} {name}")


def _routes(specification):
    for path, methods in specification["paths"].items():
        for method, operation in methods.items():
            yield f"rest {method.upper()} {path}"
            yield from (f"rest {method.upper()} {path} {each['name']}" for each in operation.get("parameters", ()))
    for name, schema in specification["components"]["schemas"].items():
        yield from (f"rest {name}.{field}" for field in schema.get("properties", ()))


if __name__ == "__main__":
    RECORD.write_text("".join(f"{line}\n" for line in sorted(recorded() | present())))
