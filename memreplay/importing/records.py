"""What every format's reader gives: records to save, and what it could not read."""

from datetime import datetime
from typing import Any

import msgspec


class Record(msgspec.Struct, frozen=True):
    """One memory as a source has it, not yet checked. `fields` includes its type and title."""

    line: int
    fields: dict[str, Any]
    key: str | None = None
    created: str | datetime | None = None


class Unreadable(msgspec.Struct, frozen=True):
    """Something in a source that was not imported. Line 0 is the whole file."""

    file: str
    line: int
    cause: str
