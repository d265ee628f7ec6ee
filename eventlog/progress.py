"""How long work says how far it is, to whoever is watching, without every call above it passing that along."""

from collections.abc import Callable, Collection, Iterator
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

# Called with a stage's name, the steps done and the steps in all. Both are the same once it has ended, however it did.
Progress = Callable[[str, int, int], None]

watcher: ContextVar[Progress | None] = ContextVar("watcher", default=None)


def tracked(stage: str, items: Collection[T], every: int = 500) -> Iterator[T]:
    report = watcher.get() if items else None
    try:
        for done, item in enumerate(items):
            if report and done % every == 0:
                report(stage, done, len(items))
            yield item
    finally:
        if report:
            report(stage, len(items), len(items))
