"""Running operations on DeltaCore objects, which are kept between requests for their caches."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock

from deltacore_cli.core.errors import DeltaCoreError, NotFoundError, UsageError
from deltacore_cli.core.scope import Scope
from deltacore_cli.engine import DeltaCore
from deltacore_cli.serving.rest import replies
from deltacore_cli.serving.rest.operations import Operation, within
from deltacore_cli.serving.rest.replies import RefusalError, Reply
from store_format.errors import StoreError

_MOST_IDLE = 32  # each keeps what it has worked out for its scope


class Pool:
    """However many scopes there are, they share one open store, and only the latest keep anything."""

    def __init__(self, root: Path, now: str | None, warn: Callable[[str], None]) -> None:
        self.root, self.now, self._warn = root, now, warn
        self._idle: list[tuple[Scope, DeltaCore]] = []  # the latest used last
        self._latest: DeltaCore | None = None  # from which a new scope takes the open store
        self._lock = Lock()  # of both

    def perform(self, scope: Scope, operation: Operation) -> Reply:
        try:
            with self._borrowed(scope) as memory:
                return operation(memory)
        except RefusalError as refusal:
            return refusal.reply
        except UsageError as error:
            return Reply.error(422, str(error))
        except NotFoundError as error:
            return Reply.error(404, str(error))
        except DeltaCoreError as error:
            # An error that names the store's directory is the operator's to mend, as one in the settings is.
            broken = isinstance(error, StoreError) or str(self.root) in str(error)
            return replies.unavailable(error) if broken else Reply.error(409, str(error))
        except Exception as error:  # noqa: BLE001 - one request's fault must not end a worker
            return replies.fault(error)

    def warm(self, scope: Scope) -> None:
        """Load the model and the indexes, by asking for what is never counted as recalled."""
        with self._borrowed(scope) as memory:
            memory.query("warming up", kind="belief")

    def clear(self) -> None:
        with self._lock:
            self._idle.clear()
            self._latest = None

    @contextmanager
    def _borrowed(self, scope: Scope) -> Iterator[DeltaCore]:
        with self._lock:
            places = [index for index, (idle_scope, _) in enumerate(self._idle) if idle_scope == scope]
            memory = self._idle.pop(places[-1])[1] if places else None
        memory = memory or self._open(scope)
        try:
            yield memory
        finally:
            with self._lock:
                self._idle.append((scope, memory))
                del self._idle[:-_MOST_IDLE]
                self._latest = memory

    def _open(self, scope: Scope) -> DeltaCore:
        opened = self._latest or DeltaCore(self.root, now=self.now, on_warning=self._warn)
        return within(opened, scope)
