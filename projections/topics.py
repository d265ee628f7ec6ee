"""Counting memories by topic."""

import msgspec

from projections.database import Database, sql
from projections.filters import Selection


class Topic(msgspec.Struct, frozen=True):
    """A group of memories."""

    name: str
    count: int


def counts(db: Database, selection: Selection) -> list[Topic]:
    where, parameters = selection.where()
    return [Topic(*row) for row in db.run(sql("topics.counts").format(where=where), parameters)]
