"""Ids of events (time and randomness) and of memories (a hash, so that clones agree)."""

import hashlib
import os
import unicodedata
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

_DIGITS = "0123456789abcdefghjkmnpqrstvwxyz"  # Crockford's base32, which sorts like the numbers
_PAIRS = [high + low for high in _DIGITS for low in _DIGITS]
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def event_id(time: datetime) -> str:
    """Return 26 characters: 55 bits of microseconds, then 75 random bits."""
    microseconds = (time - _EPOCH) // timedelta(microseconds=1)
    return _base32(microseconds << 75 | int.from_bytes(os.urandom(10)) >> 5, 130)


def keyed_id(scope: str, key: str) -> str:
    """Return the id of the memory saved under `key`."""
    return _hash(scope, "key", key)


def content_id(scope: str, values: Mapping[str, Any]) -> str:
    """Return the id that a memory without a key gets from its content."""
    detail = "folder" if values["type"] == "verified_command" else "body"
    return _hash(scope, values["type"], values["title"], values.get(detail, ""))


def salted_id(taken: str) -> str:
    """Return the id to try when `taken` belongs to a memory that was since reworded or purged."""
    return _hash("salt", taken)


def _hash(*parts: str) -> str:
    digest = hashlib.sha256(unicodedata.normalize("NFC", "\0".join(parts)).encode()).digest()
    return _base32(int.from_bytes(digest[:7]) >> 6, 50)


def _base32(number: int, bits: int) -> str:
    return "".join([_PAIRS[number >> shift & 1023] for shift in range(bits - 10, -1, -10)])
