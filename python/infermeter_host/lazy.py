"""Does the work that a call has only promised: a coroutine's, a future's or a generator's."""

from __future__ import annotations

import functools
import sys
from typing import Any


@functools.cache
def own_loop() -> Any:
    # Imported late, since a worker's memory is measured.
    import asyncio

    return asyncio.new_event_loop()


async def gather(items: Any) -> list[object]:
    return [item async for item in items]


def finish(result: Any) -> object:
    """Returns the very same object if nothing was left to do."""
    kind = type(result)
    if hasattr(kind, "__await__"):
        loop = result.get_loop() if hasattr(kind, "get_loop") else own_loop()
        return finish(loop.run_until_complete(result))
    if hasattr(kind, "__anext__"):
        return finish(gather(result))
    if issubclass(kind, getattr(sys.modules.get("concurrent.futures"), "Future", ())):
        return finish(result.result())
    return list(result) if hasattr(kind, "__next__") else result
