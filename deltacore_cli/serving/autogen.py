"""An AutoGen memory over a DeltaCore store."""
# ruff: noqa: E402

from deltacore_cli.core.extras import require

require("autogen", "DeltaCoreMemory")

import asyncio
import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from html import unescape
from itertools import chain
from typing import Any, Self, TypeVar

from autogen_core import CancellationToken, Component
from autogen_core.memory import Memory, MemoryContent, MemoryMimeType, MemoryQueryResult, UpdateContextResult
from autogen_core.model_context import ChatCompletionContext
from autogen_core.models import LLMMessage, UserMessage
from msgspec.structs import replace
from pydantic import BaseModel

from deltacore_cli.core import fence
from deltacore_cli.core.errors import DeltaCoreError, NotFoundError, UsageError, quote
from deltacore_cli.engine import DeltaCore
from deltacore_cli.erasure.report import INCOMPLETE
from deltacore_cli.readers import values
from deltacore_cli.recall import packet
from deltacore_cli.serving.storing import origin, store_all
from store_format import users
from store_format.events import words

__all__ = ["DeltaCoreMemory"]

_SOURCE = users.AUTOGEN
_SPEAKER = "deltacore"  # of the messages that carry memories

Result = TypeVar("Result")


class _Config(BaseModel):
    store: str
    project: str | None = None
    agent: str
    user: str | None = None
    k: int
    budget: int


class DeltaCoreMemory(Memory, Component[_Config]):
    """One agent's memory. Before each turn it adds up to `k` memories that help, within `budget` tokens.

    `store` is found as the command finds it, and made if there is none.
    """

    component_config_schema = _Config

    def __init__(
        self,
        store: str | os.PathLike[str] | None = None,
        *,
        project: str | None = None,
        agent: str = _SOURCE,
        user: str | None = None,
        k: int = 5,
        budget: int = 1000,
    ) -> None:
        if not agent:
            raise UsageError("a memory belongs to one agent; name it, or leave `agent` out")
        if min(k, budget) < 1:
            raise UsageError("k and budget must be whole numbers from 1 up")
        self._memory = DeltaCore(store, project=project, agent=agent, user=user, source=_SOURCE, create=True)
        self._config = _Config(
            store=str(self._memory.path), project=project, agent=agent, user=user, k=k, budget=budget
        )

    async def add(self, content: MemoryContent, cancellation_token: CancellationToken | None = None) -> None:
        """Raises DeltaCoreError if the gateway holds or refuses it."""
        text = _text(content)
        meta = content.model_dump(exclude={"content"} if content.content == text else None, exclude_none=True)
        await self._run(
            lambda: store_all(self._memory, [{"text": text, "source": _SOURCE, "meta": meta}]), cancellation_token
        )

    async def query(
        self, query: str | MemoryContent = "", cancellation_token: CancellationToken | None = None, **kwargs: Any
    ) -> MemoryQueryResult:
        """Takes the options of `DeltaCore.query`."""
        text = query if isinstance(query, str) else _text(query)
        kwargs.setdefault("k", self._config.k)
        return await self._run(lambda: self._described(self._query(text, **kwargs).results), cancellation_token)

    async def update_context(self, model_context: ChatCompletionContext) -> UpdateContextResult:
        messages = await model_context.get_messages()
        block, memories = await self._run(lambda: self._recall(messages))
        if block:
            # Not a system message: what was stored must not speak with the developer's authority.
            await model_context.add_message(UserMessage(content=block, source=_SPEAKER))
        return UpdateContextResult(memories=memories)

    async def clear(self) -> None:
        """Erase what was added for this agent and user. What is shared, or came in another way, stays."""
        await self._run(self._erase)

    async def close(self) -> None:
        """Every write is durable when it returns, and no lock is held between calls."""

    def _recall(self, messages: Sequence[LLMMessage]) -> tuple[str, MemoryQueryResult]:
        """The block for the latest question, without what the context holds already, and the memories in it."""
        said = [_said(message) for message in messages if isinstance(message, UserMessage)]
        questions = (fence.strip(text).strip() for text in reversed(said))
        question = next(filter(None, questions), None)
        if question is None:
            return "", self._described([])
        reminders = self._memory.remind(question, told=_cited("\n".join(said)), k=self._config.k)
        ours = [memory for memory in reminders.memories if not self._is_anothers(memory)]
        block = replace(reminders, memories=ours).to_prompt(self._config.budget)
        return block, self._described([memory for memory in ours if memory.id in _cited(block)])

    def _query(self, text: str, **options: Any) -> packet.Packet:
        recalled = self._memory.query(text, **options)
        return replace(recalled, results=[memory for memory in recalled.results if not self._is_anothers(memory)])

    def _is_anothers(self, memory: packet.Memory) -> bool:
        """What was added for no user is shared, unless its metadata says that it is about one who is not ours."""
        if self._config.user is None or memory.user is not None or memory.source != _SOURCE:
            return False
        try:
            return users.by_id(self._memory.show(memory.id).get("meta", {})) not in (None, self._config.user)
        except NotFoundError:  # it has been erased since
            return True

    def _described(self, memories: Sequence[packet.Memory]) -> MemoryQueryResult:
        results = []
        for memory in memories:
            with suppress(NotFoundError):  # it has been erased since
                added = self._memory.show(memory.id).get("meta", {}) if memory.source == _SOURCE else {}
                facts = {"id": memory.id, "score": memory.score, "deltacore": memory.to_dict()}
                results.append(
                    MemoryContent(
                        content=added.get("content", memory.text),
                        mime_type=_mime_type(added.get("mime_type", MemoryMimeType.TEXT.value)),
                        metadata=facts | added.get("metadata", {}),
                    )
                )
        return MemoryQueryResult(results=results)

    def _erase(self) -> None:
        config = self._config
        operator = self._memory.scoped(project=config.project)  # who alone sees held events, and may read in bulk
        owner = (_SOURCE, config.agent, config.user)
        ids = [event["id"] for event in chain(operator.export(), operator.review_list()) if origin(event) == owner]
        if ids and (report := self._memory.forget(id=ids, scope="full")).audit_result == INCOMPLETE:
            finish = f"; run `{report.finish_command}`" if report.finish_command else ""
            raise DeltaCoreError(f"the erasure is incomplete ({'; '.join(map(str, report.residue[:3]))}){finish}")

    async def _run(self, work: Callable[[], Result], token: CancellationToken | None = None) -> Result:
        """Do the work in a thread, off the event loop."""
        task = asyncio.ensure_future(asyncio.to_thread(work))
        if token:
            token.link_future(task)
        return await task

    def _to_config(self) -> _Config:
        return self._config

    @classmethod
    def _from_config(cls, config: _Config) -> Self:
        return cls(**config.model_dump())


def _text(content: MemoryContent) -> str:
    if isinstance(content.content, str):
        return content.content
    if not isinstance(content.content, dict):
        raise UsageError(f"a memory is text or a dictionary, not {quote(content.content)}; describe it in words")
    try:
        return words(values.encode(content.content)) or ""
    except ValueError as error:
        raise UsageError(f"the content {error}; give text, numbers, lists and dictionaries") from None


def _said(message: UserMessage) -> str:
    parts = [message.content] if isinstance(message.content, str) else message.content
    return "\n".join(part for part in parts if isinstance(part, str))


def _cited(text: str) -> set[str]:
    return set(map(unescape, re.findall(r'deltacore-id="([^"]*)"', text)))


def _mime_type(name: str) -> MemoryMimeType | str:
    return next((known for known in MemoryMimeType if known.value == name), name)
