"""Totals over the whole cache."""

from datetime import UTC, datetime

from projections.database import Database


def by_type(db: Database) -> dict[str, int]:
    return dict(db.rows("overview.by_type"))


def activity(db: Database, start: datetime, end: datetime) -> list[tuple[datetime, str, int]]:
    """Return how many events each kind of source wrote in each quarter of an hour."""
    first, last = (time.astimezone(UTC).replace(tzinfo=None) for time in (start, end))
    rows = db.rows("overview.activity", start=first, end=last)
    return [(time.replace(tzinfo=UTC), via, count) for time, via, count in rows]
