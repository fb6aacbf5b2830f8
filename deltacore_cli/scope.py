"""Whose memories a call may read and write."""

from dataclasses import dataclass

from deltacore_cli.errors import UsageError, quote

DEFAULT_PROJECT = "default"


@dataclass(frozen=True)
class Scope:
    """A scope as it was given. Without an agent the reader is the operator, and sees the whole project."""

    given_project: str | None = None
    agent: str | None = None
    source: str | None = None  # a front end's binding, which overrides what an event claims

    def __post_init__(self) -> None:
        for kind, name in (("project", self.given_project), ("agent", self.agent), ("source", self.source)):
            # An empty name, as from an unset shell variable, must not widen the scope in silence.
            if name is not None and not is_name(name):
                raise UsageError(f"{quote(name)} cannot name the {kind}; give a printable name, or leave it out")

    @property
    def project(self) -> str:
        return self.given_project or DEFAULT_PROJECT

    @property
    def given(self) -> bool:
        return self.given_project is not None or self.agent is not None

    @property
    def unbound(self) -> "Scope":
        """For a command's own notes, which a bound source does not limit."""
        return Scope(self.given_project, self.agent)

    def sees(self, project: str, agent: str | None) -> bool:
        return project == self.project and (self.agent is None or agent in (None, self.agent))


def is_name(name: object) -> bool:
    return isinstance(name, str) and name.isprintable() and name == name.strip() != ""
