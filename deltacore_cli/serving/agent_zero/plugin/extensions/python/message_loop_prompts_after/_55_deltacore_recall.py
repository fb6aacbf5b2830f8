from contextlib import suppress
from typing import Any

from helpers.extension import Extension


class Recall(Extension):
    async def execute(self, loop_data: Any = None, **kwargs: Any) -> None:
        # The host guards neither the import of an extension nor its call.
        with suppress(Exception):
            from usr.plugins.deltacore.helpers import calls

            await calls.recall(self.agent, loop_data)
