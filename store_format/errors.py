"""Failures of the store. Each message is one line that gives the cause and the next step."""


class DeltaCoreError(Exception):
    """The base of every error that DeltaCore raises on purpose."""

    exit_code = 1


class UsageError(DeltaCoreError, ValueError):
    """An argument cannot be used as given."""

    exit_code = 2


class StoreError(DeltaCoreError):
    """The store is missing, of a newer format, or cannot be read or written."""


class DamagedStoreError(StoreError):
    """A file of the store is not what the manifest says."""

    def __init__(self, file: str, cause: str, remedy: str = "run `deltacore audit check`") -> None:
        super().__init__(f"the store's {file} is damaged ({cause}); {remedy}")
        self.file = file
        self.cause = cause
