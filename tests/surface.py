"""What the docs show, and so a program can depend on. `python -m tests.surface` adds what is new to the record."""

import inspect
import re
from dataclasses import fields, is_dataclass
from functools import cached_property
from itertools import takewhile

import typer

import deltacore_cli
from deltacore_cli.commands import build
from deltacore_cli.core.settings import Settings
from deltacore_cli.serving.autogen import DeltaCoreMemory
from deltacore_cli.serving.langgraph import DeltaCoreStore
from deltacore_cli.serving.mcp_server.tools import Tools
from deltacore_cli.serving.rest import app
from tests.helpers import ROOT

RECORD = ROOT / "fixtures" / "surface.txt"
OUR_PACKAGES = ("deltacore_cli", "store_format", "tests")

# The pages and sections that are about a class. Elsewhere, a word in code quotes may mean anything.
SHOWN_IN = {
    "Ack": ["events.md#Streams"],
    "Belief": ["learning.md#Beliefs"],
    "Brief": ["brief.md#What is in it"],
    "Certificate": ["erasure.md#Certificates"],
    "DeltaCore": ["python.md", "security.md#Review and taint"],
    "DeltaCoreMemory": ["autogen.md"],
    "DeltaCoreStore": ["langgraph.md"],
    "ErasureReport": ["erasure.md", "rest.md#Routes"],
    "EpisodeSummary": ["episodes.md#Titles and summaries"],
    "Findings": ["erasure.md#Scopes and results"],
    "Fix": ["fixes.md#The answer"],
    "IngestReport": ["events.md#Streams", "rest.md#Routes"],
    "Judgement": ["rules.md#Checking an action"],
    "Memory": ["recall.md#In a program", "events.md#Events", "learning.md#Beliefs"],
    "News": ["logs.md#News"],
    "Packet": ["recall.md#In a program"],
    "Status": ["monitoring.md#Prometheus"],
}
# Methods whose command has another name.
COMMANDS = {"beliefs": "belief", "ingest_files": "ingest", "review_all": "review", "review_list": "review"}

CODE = re.compile(r"```.*?```|`[^`\n]+`", re.DOTALL)
FIELD = re.compile(r"python (?P<cls>\w+)[.\[](?P<name>\w+)]?")
METHOD = re.compile(r"python (?P<cls>\w+)\.(?P<name>\w+)\((?P<parameter>\w*)(?: at (?P<position>\d+))?\)")


def recorded():
    return set(RECORD.read_text().splitlines())


def present():
    classes = [*(getattr(deltacore_cli, name) for name in deltacore_cli.__all__), DeltaCoreMemory, DeltaCoreStore]
    return {
        *(f"python {line}" for cls in classes for line in members(cls)),
        *_options(typer.main.get_command(build()), "deltacore"),
        *(f"setting {key}" for key in Settings().flat()),
        *_routes(app.build(None, print).openapi()),
        *(f"mcp {re.sub(r' at [0-9]+', '', line).removeprefix('Tools.')}" for line in members(Tools) if "(" in line),
    }


def manual():
    """The text of each page, by its name, and of each section, as `page#Heading`."""
    texts = {}
    for page in (ROOT / "docs").glob("*.md"):
        texts[page.name] = page.read_text()
        for heading, text in re.findall(r"^#+ ([^\n]+)(.*?)(?=^#+ |\Z)", texts[page.name], re.MULTILINE | re.DOTALL):
            texts[f"{page.name}#{heading}"] = text
    return texts


def documented(lines, texts):
    """The lines that a user is shown.

    Every command, option, setting, route, tool and exported class is: the man pages, the table of settings, REST's
    /docs, MCP's list of tools and `__all__` leave none out. A member counts only in a passage about its class.
    """

    def is_shown(line):
        if field := FIELD.fullmatch(line):
            return any(_shows_field(passage, field["name"]) for passage in _passages(texts, field["cls"]))
        if method := METHOD.fullmatch(line):
            if method["name"] == "to_dict":  # python.md promises it of every record
                return True
            return any(_shows_method(passage, method, lines) for passage in _passages(texts, method["cls"]))
        return True

    return set(filter(is_shown, lines))


def _passages(texts, cls):
    """The paragraphs and tables' rows of the class's sections, and what follows its name in those of python.md."""
    for place in SHOWN_IN.get(cls, ()):
        assert place in texts, f"where does the manual show {cls} now? Say so in SHOWN_IN"
        yield from _split(texts[place])
    for passage in _split(texts["python.md"]):
        if mention := re.search(rf"`{cls}[`.]", passage):
            yield passage[mention.start() :]


def _split(text):
    return re.findall(r"```.*?```|^\|[^\n]*|\S.*?(?=\n\n|\n\||\Z)", text, re.MULTILINE | re.DOTALL)


def _shows_field(passage, name):
    """Quoted alone, after a dot, or as a key of JSON."""
    return any(re.search(rf'^`{name}`$|\.{name}\b|"{name}":', code) for code in CODE.findall(passage))


def _shows_method(passage, method, lines):
    """A method is called, or heads a row. A parameter is passed in the call, quoted beside it, or is an option."""
    cls, name, parameter, position = method.groups()
    callee = cls if name == "__init__" else name
    calls = re.findall(rf"\b{callee}\(((?:[^()]|\([^()]*\))*)\)", " ".join(CODE.findall(passage)))
    if not calls and not passage.startswith(f"| `{name}` |"):
        return False
    if not parameter or f"`{parameter}`" in passage:
        return True
    option = f"deltacore {COMMANDS.get(name, name).replace('_', ' ')} --{parameter.replace('_', '-')}"
    if cls == "DeltaCore" and option in lines:
        return True
    return any(_passes(arguments, parameter, position) for arguments in calls)


def _passes(arguments, parameter, position):
    """Whether what stands between a call's brackets gives a parameter, by its name or by its position."""
    listed = [argument.strip(" *") for argument in re.sub(r"\([^()]*\)|\{[^{}]*}", "", arguments).split(",")]
    positional = list(takewhile(lambda argument: argument not in ("", "...") and "=" not in argument, listed))
    names = [argument.partition("=")[0] for argument in listed]
    return parameter in names or (position is not None and int(position) <= len(positional))


def members(cls):
    """The class, its fields and keys, its methods and their parameters. What a library gives it is the library's."""
    ours = [base for base in reversed(cls.__mro__) if base.__module__.startswith(OUR_PACKAGES)]
    attributes = {name: attribute for base in ours for name, attribute in vars(base).items()}
    yield cls.__name__
    yield from (f"{cls.__name__}.{name}" for name in _fields(cls) if not name.startswith("_"))
    if "__getitem__" in attributes:
        yield from (f"{cls.__name__}[{key}]" for key in cls.__struct_encode_fields__)
    for name, attribute in attributes.items():
        if name.startswith("_") and (name != "__init__" or is_dataclass(cls)):
            continue
        if isinstance(attribute, property | cached_property):
            yield f"{cls.__name__}.{name}"
        elif inspect.isfunction(attribute):
            yield from (f"{cls.__name__}.{name}({parameter})" for parameter in ["", *_parameters(attribute)])


def _fields(cls):
    if is_dataclass(cls):
        return [field.name for field in fields(cls)]
    return getattr(cls, "__struct_fields__", getattr(cls, "_fields", ()))


def _parameters(method):
    _self, *parameters = inspect.signature(method).parameters.values()
    for position, parameter in enumerate(parameters, 1):
        if parameter.kind == parameter.KEYWORD_ONLY:
            yield parameter.name
        elif parameter.kind != parameter.VAR_KEYWORD:
            yield f"{parameter.name} at {position}"


def _options(command, path):
    yield path
    for parameter in command.params:
        yield from (f"{path} {name}" for name in parameter.opts + parameter.secondary_opts if name.startswith("-"))
    for name, child in getattr(command, "commands", {}).items():
        yield from _options(child, f"{path} {name}")


def _routes(specification):
    for path, methods in specification["paths"].items():
        for method, operation in methods.items():
            route = f"rest {method.upper()} {path}"
            yield route
            yield from (f"{route} {parameter['name']}" for parameter in operation.get("parameters", ()))
    for name, schema in specification["components"]["schemas"].items():
        yield from (f"rest {name}.{field}" for field in schema.get("properties", ()))


if __name__ == "__main__":
    RECORD.write_text("".join(f"{line}\n" for line in sorted(recorded() | documented(present(), manual()))))
