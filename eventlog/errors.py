"""Every failure that a caller can act on. Each says what went wrong and what to do."""

from collections.abc import Iterator
from contextlib import contextmanager


class MemError(Exception):
    """The base of all errors: `problem` is what went wrong and `fix` what to do about it.

    `field` names the field or argument at fault, where that is known.
    """

    field: str | None = None

    def __init__(self, problem: str, fix: str = "", name: str = "") -> None:
        super().__init__(f"{problem} {fix}".strip())
        self.problem = problem
        self.fix = fix
        self.name = name


class InvalidInputError(MemError):
    """An argument, a query or a config value is not acceptable. Nothing was written."""


class ExistsError(InvalidInputError):
    """What was meant to be new is there already: `name` is that memory's id, or that topic."""


class NotFoundError(MemError):
    """No project, memory or revision goes by that name."""


class ChangedError(MemError):
    """The memory is no longer at the version that the caller edited. Nothing was written."""


class StorageError(MemError):
    """The disk or git failed."""


@contextmanager
def about(field: str) -> Iterator[None]:
    """Name this field as the cause of any error."""
    try:
        yield
    except MemError as error:
        error.field = field
        raise


@contextmanager
def trying_to(what: str, fix: str) -> Iterator[None]:
    """Say what the system refused, and why."""
    try:
        yield
    except OSError as error:
        raise StorageError(f"Cannot {what}: {error.strerror}.", fix) from error
