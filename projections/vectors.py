"""One model's vectors, by the hash of the text. They outlive the cache, so no replay or checkout embeds twice.

They are kept in Parquet shards that never change, which DuckDB reads in place and which need no lock.
"""

import hashlib
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import duckdb
import msgspec

from projections.database import Database, connect

_GIST = ("title", "purpose", "answer", "outcome", "body", "why")
_GIST_LENGTH = 2000  # more than a small model reads
_MOST_SMALL_SHARDS = 32
_SMALL_BYTES = 2**20


def gist(record: Mapping[str, Any]) -> str:
    """Return the text of a memory that models read."""
    return "\n".join([record[field] for field in _GIST if record.get(field)])[:_GIST_LENGTH]


def text_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


class Vectors:
    def __init__(self, folder: str, model: str) -> None:
        self.folder = Path(folder, text_hash(model))

    def shards(self) -> list[str]:
        """Return the shards as patterns for DuckDB that match only themselves."""
        import glob

        return [glob.escape(str(path)) for path in self._files()]

    def missing(self, db: Database, limit: int | None) -> dict[str, str]:
        """Return the newest texts that have no vector, by their hashes."""
        shards = self.shards()
        rows = (
            db.rows("vectors.missing", shards=shards, limit=limit)
            if shards
            else db.rows("vectors.all_texts", limit=limit)
        )
        return {hash: gist(msgspec.json.decode(record)) for hash, record in rows}

    def add(self, hashes: Sequence[str], vectors: Sequence[Sequence[float]]) -> None:
        rows = [{"text_hash": hash, "vector": vector} for hash, vector in zip(hashes, vectors, strict=True)]
        self._write("vectors.write", rows=msgspec.json.encode(rows).decode())
        small = [path for path in self._files() if path.stat().st_size < _SMALL_BYTES]
        if len(small) > _MOST_SMALL_SHARDS:
            self._write("vectors.merge", shards=[str(path) for path in small])
            for path in small:
                path.unlink(missing_ok=True)

    def drop_damaged(self) -> None:
        """Delete the shards that cannot be read. Their texts are then missing, and are embedded again."""
        with connect() as connection:
            for path, pattern in zip(self._files(), self.shards(), strict=False):
                try:
                    Database(connection).rows("vectors.check", shards=[pattern])
                except duckdb.Error:
                    with suppress(OSError):
                        path.unlink()

    def _files(self) -> list[Path]:
        return sorted(self.folder.glob("*.parquet"))

    def _write(self, statement: str, **parameters: Any) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        temporary = self.folder / f"{os.urandom(8).hex()}.tmp"
        try:
            with connect() as connection:
                Database(connection).rows(statement, path=str(temporary), **parameters)
            temporary.replace(temporary.with_suffix(".parquet"))
        except duckdb.Error as error:
            temporary.unlink(missing_ok=True)
            raise OSError(str(error).partition("\n")[0]) from error
