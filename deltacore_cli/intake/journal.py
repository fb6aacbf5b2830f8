"""Writing the notes of commands: by the path of a stream's, where a line can give them."""

from collections.abc import Mapping

from deltacore_cli.core.documents import NoteLine
from deltacore_cli.core.errors import DeltaCoreError, UsageError
from deltacore_cli.core.workspace import Workspace
from deltacore_cli.intake.normalise import Defaults, Normaliser
from deltacore_cli.intake.pipeline import Options, Pipeline
from deltacore_cli.readers.records import RefusedError
from store_format.owners import Owner


def check(workspace: Workspace, record: Mapping[str, object]) -> None:
    try:
        Normaliser(workspace.settings, workspace.scope.unbound, Defaults())(record)
    except RefusedError as refusal:
        raise UsageError(str(refusal)) from None


def write(workspace: Workspace, *lines: NoteLine) -> None:
    """Commit all of the notes, or none."""
    for line in lines:
        check(workspace, line.fields)
    pipeline = Pipeline(workspace, Options(streamed=False))
    pipeline.read_objects(_owned(line, workspace.scope.owner) for line in lines)
    if pipeline.report.refusals:
        raise UsageError(pipeline.report.refusals[0].error)
    if pipeline.report.blocked:
        raise DeltaCoreError("just this was erased before, and is not taken again; word it differently")


def _owned(line: NoteLine, writer: Owner) -> dict[str, object]:
    owner = line.owner or writer
    return line.fields | {
        "project": writer.project,
        "agent": writer.agent or owner.agent,
        "user": writer.user or owner.user,
    }
