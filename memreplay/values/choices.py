"""Reading a word that must be one of a few, as people and agents really type it."""

import re
from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from typing import TypeVar

from eventlog.errors import InvalidInputError
from eventlog.events import TYPES, MemoryType

T = TypeVar("T", bound=str)

_SHORT_TYPES = {
    "fact": "project_fact",
    "command": "verified_command",
    "bug": "bug_note",
    "question": "open_question",
    "attempt": "failed_attempt",
    "failure": "failed_attempt",
    "summary": "task_summary",
    "handoff": "task_summary",
    "rule": "constraint",
}
_AGE = re.compile(r"(\d{1,4}) ?(h|hours?|d|days?|w|weeks?|months?)(?: ago)?")
_UNITS = {"h": timedelta(hours=1), "d": timedelta(days=1), "w": timedelta(weeks=1), "m": timedelta(days=30)}
_DAYS_AGO = {"today": 0, "yesterday": 1, "last_week": 7, "last_month": 30}


def choose(what: str, word: str, choices: Collection[T]) -> T:
    """Return the choice that `word` spells, in any letter case."""
    spelled = _spelled(word)
    for choice in choices:
        if choice == spelled:
            return choice
    raise InvalidInputError(f"Unknown {what} {str(word)[:40]!r}.", suggestion(spelled, choices))


def memory_type(word: str) -> MemoryType:
    """Return the type that `word` names, also by its short form or in the plural."""
    singular = _spelled(word).removesuffix("s")
    return choose("type", _SHORT_TYPES.get(singular, singular if singular in TYPES else word), TYPES)


def suggestion(word: str, choices: Collection[str]) -> str:
    """Return a sentence that lists the choices, led by the nearest."""
    import difflib

    near = difflib.get_close_matches(word[:100], list(choices), n=1)
    return (f"Did you mean {near[0]}? " if near else "") + f"Use one of: {', '.join(choices)}."


def start(what: str, value: str | datetime) -> datetime:
    """Return a time in UTC from a date in any unambiguous spelling, a word such as `yesterday`, or an age such as `7d`.

    Without a zone it is by the user's own clock, and a day begins at their midnight.
    """
    return _in_utc(what, _read(what, value))


def moment(what: str, value: str | datetime) -> datetime:
    """Like `start`, for when something was written: a bare date falls on that day both here and in UTC."""
    time = _read(what, value)
    is_a_day = time.tzinfo is None and time.time() == datetime.min.time()
    return max(_in_utc(what, time), time.replace(tzinfo=UTC)) if is_a_day else _in_utc(what, time)


def _in_utc(what: str, time: datetime) -> datetime:
    if not 1000 < time.year < 9999:
        raise InvalidInputError(f"The {what} date has the year {time.year}.", "Write it as YYYY-MM-DD.")
    try:
        return time.astimezone(UTC)
    except OSError:  # Windows has no local time before 1970
        return time.replace(tzinfo=UTC)


def _read(what: str, value: str | datetime) -> datetime:
    if not isinstance(value, str):
        return value
    if (days := _DAYS_AGO.get(_spelled(value))) is not None:
        return datetime.combine(datetime.now(UTC).astimezone().date() - timedelta(days), datetime.min.time())
    if age := _AGE.fullmatch(value.strip().lower()):
        return datetime.now(UTC) - int(age[1]) * _UNITS[age[2][0]]
    return _parsed(what, value.strip())


def _parsed(what: str, text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        from dateutil import parser
    try:
        # Two defaults show up a missing year or month, and the two orders a date such as 01/02/2024.
        orders = (False, False) if re.match(r"\d{4}\D", text) else (False, True)
        readings = {
            parser.parse(text[:100], default=datetime.fromisoformat(f"200{n}-0{n + 1}-01"), dayfirst=day_first)
            for n, day_first in enumerate(orders)
        }
    except (ValueError, OverflowError):
        raise InvalidInputError(f"The {what} date {text[:40]!r} is not a date.", "Write it as YYYY-MM-DD.") from None
    if len(readings) > 1:
        raise InvalidInputError(f"The {what} date {text[:40]!r} is ambiguous.", "Write it as YYYY-MM-DD.")
    return readings.pop()


def _spelled(word: str) -> str:
    return re.sub(r"[\s-]+", "_", str(word).strip().lower())
