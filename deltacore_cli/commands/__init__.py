"""The command line: a module for each subcommand, which parses, calls the facade and renders."""

import os
import sys
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from deltacore_cli import __version__
from deltacore_cli.commands.call import SHARED_OPTIONS
from deltacore_cli.commands.output import complain
from deltacore_cli.core.errors import DeltaCoreError

SECTIONS = {
    "Main commands": ("ingest", "query", "reward", "sleep", "forget", "audit", "monitor"),
    "What it has learned": ("brief", "fix", "news", "check", "rule", "schema", "belief", "profile", "validate"),
    "Browsing": ("episode", "show", "sql"),
    "Trust": ("review", "source", "vote"),
    "Where agents run": ("setup", "doctor", "mcp", "hook", "resident", "serve", "token", "plugin"),
    "The store": ("init", "export", "backup", "config"),
}
COMMANDS = tuple(name for names in SECTIONS.values() for name in names)


class _Sectioned(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if args and (name := args[0].partition("=")[0]) in SHARED_OPTIONS:
            ctx.fail(f"{name} goes after the command, as in `deltacore query {name} ...`")
        return super().parse_args(ctx, args)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for title, names in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(8), self.commands[name].get_short_help_str(68)) for name in names])


def _version(wanted: bool) -> None:
    if wanted:
        print(f"deltacore {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[bool, typer.Option("--version", help="Show the version.", callback=_version)] = False,
) -> None:
    """Long-term memory for AI agents, in one local directory.

    \b
    Example:
      echo '{"text": "deploy failed: migration lock held"}' | deltacore ingest
      deltacore query "why did the release not go out?"
    """


def build(names: Sequence[str] = COMMANDS) -> typer.Typer:
    # Help is plain text: rich help would take as long to import as all the rest of `--help`.
    app = typer.Typer(
        name="deltacore",
        cls=_Sectioned,
        callback=_root,
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in names:
        command = getattr(import_module(f"{__name__}.{name}"), name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name, context_settings=getattr(command, "context_settings", None))(command)
    return app


def run(arguments: list[str]) -> int:
    """Run a command line, and return its exit code."""
    code = _run(arguments or ["--help"])
    # To Claude Code, a hook's exit code 2 means "block the user".
    return 1 if code == 2 and next((word for word in arguments if word in COMMANDS), None) == "hook" else code


@cache
def _parser(names: tuple[str, ...]) -> Any:
    return typer.main.get_command(build(names))


def _run(arguments: list[str]) -> int:
    parser = _parser((arguments[0],) if arguments[0] in COMMANDS else COMMANDS)
    try:
        code = parser.main(arguments, "deltacore", standalone_mode=False)
        sys.stdout.flush()
    except typer.TyperException as error:
        path = getattr(getattr(error, "ctx", None), "command_path", "deltacore")
        complain(f"{error.format_message().rstrip('.')} (see `{path} --help`)")
        return 2
    except typer.Abort:
        return 130
    except DeltaCoreError as error:
        complain(str(error))
        return error.exit_code
    except OSError as error:
        complain(f"{error.filename or 'input or output failed'}: {error.strerror or error}")
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python would try the same output again at exit
        return 1
    except Exception as error:
        if os.environ.get("DELTACORE_DEBUG"):
            raise
        complain(
            f"unexpected {type(error).__name__}: {error}; run `deltacore audit check`, "
            "or set DELTACORE_DEBUG=1 for a traceback"
        )
        return 1
    return code if isinstance(code, int) else 0
