"""Memories as a Parquet file, with the columns of the `all_memories` view."""

from projections.cache import Copy
from projections.database import quoted, sql
from projections.filters import Selection
from projections.user_sql import create_views

_MARK = "memreplay.export"
_FOOTER_END = 4096  # a file's own metadata comes last in its footer, but for a few bytes a column


def export(db: Copy, selection: Selection, project: str) -> tuple[int, bytes]:
    """Return the number of rows and the file."""
    where, parameters = selection.where()
    [(count,)] = db.run(sql("parquet.choose").format(where=where), parameters)
    create_views(db)
    file = db.file.with_suffix(".parquet")
    db.run(sql("parquet.export").format(file=quoted(str(file)), mark=quoted(_MARK)), {"project": project})
    return count, file.read_bytes()


def is_export(content: bytes) -> bool:
    return content.endswith(b"PAR1") and _MARK.encode() in content[-_FOOTER_END:]
