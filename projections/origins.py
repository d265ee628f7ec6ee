"""Finding memories by the file that they were imported from."""

from collections.abc import Collection

from projections.database import Database
from projections.memory import Memory
from projections.reads import decoded


def imported_from(db: Database, files: Collection[str]) -> list[Memory]:
    """Return them in any scope and state."""
    return decoded(db, db.rows("origins", files=list(files)))
