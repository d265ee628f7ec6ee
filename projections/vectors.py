"""One model's vectors, by the hash of the text. They outlive the cache, so no replay or checkout embeds twice.

They are kept in Parquet shards that never change, which DuckDB reads in place and which need no lock.
"""

import glob
import hashlib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import duckdb
import msgspec

from projections import queries
from projections.database import Database, connect, sql
from projections.memory import FIELDS

_GIST = sorted((name for name, field in FIELDS.items() if field.gist), key=lambda name: FIELDS[name].gist)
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

    def shards(self) -> str:
        """Return one pattern for all shards, if there are any. Another process may merge them at any time."""
        return f"{glob.escape(str(self.folder))}/*.parquet" if self._files() else ""

    def missing(self, db: Database, limit: int) -> dict[str, str]:
        """Return the newest texts that have no vector, by their hashes. A limit of 0 is all."""
        shards = self.shards()
        is_new = "text_hash NOT IN (SELECT text_hash FROM read_parquet($shards))" if shards else "true"
        try:
            memories = queries.where(db, f"state <> 'purged' AND {is_new}", queries.NEWEST, limit, shards=shards)
        except duckdb.Error:
            if not self.drop_damaged():
                raise
            return self.missing(db, limit)
        texts = [gist(msgspec.structs.asdict(memory)) for memory in memories]
        return {text_hash(text): text for text in texts}

    def add(self, hashes: Sequence[str], vectors: Sequence[Sequence[float]]) -> None:
        rows = [{"text_hash": hash, "vector": vector} for hash, vector in zip(hashes, vectors, strict=True)]
        self._write("vectors.write", rows=msgspec.json.encode(rows).decode())
        small = [path for path in self._files() if path.stat().st_size < _SMALL_BYTES]
        if len(small) > _MOST_SMALL_SHARDS:
            self._write("vectors.merge", shards=[glob.escape(str(path)) for path in small])
            for path in small:
                path.unlink(missing_ok=True)

    def drop_damaged(self) -> bool:
        """Delete the shards that cannot be read, so that their texts are embedded again. Say if there were any."""
        dropped = False
        with connect() as connection:
            for path in self._files():
                try:
                    Database(connection).rows("SELECT sum(len(vector)) FROM read_parquet($p)", p=glob.escape(str(path)))
                except duckdb.Error:
                    path.unlink(missing_ok=True)
                    dropped = True
        return dropped

    def _files(self) -> list[Path]:
        return sorted(self.folder.glob("*.parquet"))

    def _write(self, statement: str, **parameters: Any) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        temporary = self.folder / f"{os.urandom(8).hex()}.tmp"
        try:
            with connect() as connection:
                Database(connection).rows(sql(statement), path=str(temporary), **parameters)
            temporary.replace(temporary.with_suffix(".parquet"))
        except duckdb.Error as error:
            temporary.unlink(missing_ok=True)
            raise OSError(str(error).partition("\n")[0]) from error
