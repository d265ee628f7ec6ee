"""JSON Lines: an object a line, with a memory's fields."""

from collections.abc import Iterator

import orjson

from memreplay.fields import SETTABLE
from memreplay.importing.records import Record, Unreadable


def read(file: str, text: str) -> Iterator[Record | Unreadable]:
    """Keys that are not fields, such as those that an export adds, are ignored."""
    for number, line in enumerate(text.split("\n"), start=1):
        if not line.strip():
            continue
        try:
            given = orjson.loads(line)
        except orjson.JSONDecodeError as error:
            yield Unreadable(file, number, f"Not JSON ({error.msg}). Put one whole object on each line.")
            continue
        if not isinstance(given, dict):
            yield Unreadable(file, number, "Not a JSON object. Put one object on each line.")
            continue
        given = {name.strip().lower(): value for name, value in given.items()}
        key, created = given.get("key"), given.get("created")
        fields = {name: given[name] for name in SETTABLE if name in given}
        yield Record(number, fields, None if key is None else str(key), str(created) if created else None)
