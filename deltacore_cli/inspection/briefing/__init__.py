"""What is told unasked: a briefing when work begins, and reminders at a prompt."""

from deltacore_cli.core.workspace import Workspace
from deltacore_cli.inspection.briefing.records import Brief

__all__ = ["Brief", "brief"]


def brief(workspace: Workspace, repo: str | None, budget: int | None) -> Brief:
    return Brief(repo=repo, user=workspace.scope.user)
