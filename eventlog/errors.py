"""Every failure that a caller can act on. Each says what went wrong and what to do."""


class MemError(Exception):
    """The base of all errors: `problem` is what went wrong and `fix` what to do about it."""

    def __init__(self, problem: str, fix: str = "") -> None:
        super().__init__(f"{problem} {fix}".strip())
        self.problem = problem
        self.fix = fix


class InvalidInputError(MemError):
    """An argument, a query or a config value is not acceptable. Nothing was written."""


class NotFoundError(MemError):
    """No project, memory or revision goes by that name."""


class ChangedError(MemError):
    """The memory is no longer at the version that the caller edited. Nothing was written."""


class StorageError(MemError):
    """The disk or git failed."""
