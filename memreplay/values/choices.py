"""Reading a word that must be one of a few, as people and agents really type it."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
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
_AGE = re.compile(
    r"(?:(?:the )?(?:last|past) )?(?:(\d{1,4}) ?|an? |(?<=st ))"
    r"(min(?:ute)?|h(?:ou)?r|h|day|d|week|w|month|mo|year|y)s?(?: ago)?"
)
_HOURS = {"mi": 1 / 60, "h": 1, "d": 24, "w": 7 * 24, "mo": 30 * 24, "y": 365 * 24}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MOST_LISTED = 40


def choose(what: str, word: str, choices: Collection[T]) -> T:
    """Return the choice that `word` spells, in any letter case."""
    spelled = _spelled(word)
    for choice in choices:
        if choice.replace("-", "_") == spelled:
            return choice
    raise InvalidInputError(f"Unknown {what} {str(word)[:40]!r}.", suggestion(spelled, choices))


def memory_type(word: str) -> MemoryType:
    """Return the type that `word` names, also by its short form or in the plural."""
    singular = _spelled(word).removesuffix("s")
    return choose("type", _SHORT_TYPES.get(singular, singular if singular in TYPES else word), TYPES)


def suggestion(word: str, choices: Collection[str]) -> str:
    """Return a sentence with the likeliest choice and then all, or of many the nearest. Without any it is empty."""
    from difflib import get_close_matches

    word, named = word[:100].casefold(), {each.casefold(): each for each in choices}
    listed = named if len(named) <= _MOST_LISTED else get_close_matches(word, named, _MOST_LISTED // 3, cutoff=0)
    lead = "".join(f"Did you mean {named[each]}? " for each in get_close_matches(word, named, n=1))
    return f"{lead}Use one of: {', '.join(named[each] for each in listed)}." if named else ""


def start(what: str, value: str | date) -> datetime:
    """Return a time in UTC from a date in any unambiguous spelling, a word such as `yesterday`, or an age such as `7d`.

    Without a zone it is by the user's own clock, and a day begins at their midnight.
    """
    return _in_utc(what, _read(what, value))


def moment(what: str, value: str | date) -> datetime:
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


def _read(what: str, value: str | date) -> datetime:
    if isinstance(value, datetime):
        return value
    if isinstance(value, date):
        return datetime.combine(value, datetime.min.time())
    words, now = " ".join(re.split(r"[\s_-]+", str(value).strip().lower())), datetime.now(UTC)
    today = now.astimezone().date()
    if (days := _days_ago(today).get(words)) is not None:
        return _read(what, today - timedelta(days))
    if age := _AGE.fullmatch(words):
        hours = int(age[1] or 1) * (_HOURS.get(age[2][:2]) or _HOURS[age[2][0]])
        with suppress(OverflowError):
            return now - timedelta(hours=hours)
    return _parsed(what, str(value).strip())


def _days_ago(today: date) -> dict[str, int]:
    """A week begins on Monday, and a weekday is the last one before today."""
    weekdays = {name: (today.weekday() - at - 1) % 7 + 1 for at, name in enumerate(_WEEKDAYS)}
    return {
        "today": 0,
        "yesterday": 1,
        "last week": 7,
        "last month": 30,
        "this week": today.weekday(),
        "this month": today.day - 1,
        "this year": today.timetuple().tm_yday - 1,
        **weekdays,
        **{f"last {name}": days for name, days in weekdays.items()},
    }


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
