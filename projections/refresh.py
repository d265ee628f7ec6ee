"""Bringing the cache up to date: store the lines of the files that changed, then fold the memories that they touch.

Its manifest says what it was built from, and gives the quick check that it still is.
"""

import gc
import hashlib
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import duckdb
import msgspec

from eventlog.events import Problem, Scope, content_id
from eventlog.folders import UNSETTLED
from eventlog.logs import FolderLog, Log, parse, size_and_time
from eventlog.progress import tracked
from projections.citations import is_glob, split_lines
from projections.database import DamagedError, Database, sql
from projections.fold import fold_all, in_cycles
from projections.memory import FIELDS, Side, is_standing
from projections.queries import events_of, plain_title
from projections.terms import analyse
from projections.vectors import gist, text_hash
from projections.version import DERIVED

# Hashes of terms are DuckDB's own, so its version counts too.
CACHE_FORMAT = f"{DERIVED} duckdb {duckdb.__version__} schema {zlib.crc32(sql('schema').encode()):08x}"

_NEWEST_WATCHED = 100

Logs = tuple[tuple[Scope, Log], ...]

_STEP = 6_500  # memories whose postings are sorted together

_SEARCHED = frozenset(name for name, field in FIELDS.items() if field.searched)

# BM25F: each field's weight, how far its length counts against it, and its usual length in terms. The usual lengths
# are constants, not averages, so a memory's postings depend on nothing but the memory.
_TITLE = (2.5, 0.5, 10)
_TEXT = (1.0, 0.7, 60)
_PATHS = (1.5, 0.25, 20)

_encode = msgspec.json.Encoder().encode


class Seen(msgspec.Struct):
    """The stamps of one log's folders, and of the files that could change without their folder doing so."""

    place: str = ""  # stamps from another worktree say nothing of this one
    folders: dict[str, str | None] = {}
    watched: dict[str, str] = {}
    troubled: set[str] = set()

    def changed_folders(self, log: Log) -> list[str]:
        """Return the folders whose files need a look. The log's own folder leads to any new ones."""
        if self.place != repr(log):
            return ["", *self.folders]
        changed = [
            folder for folder, stamp in self.folders.items() if stamp == UNSETTLED or log.folder_stamp(folder) != stamp
        ]
        if isinstance(log, FolderLog):
            changed += [
                file.rpartition("/")[0] for file, stamp in self.watched.items() if log.file_stamp(file) != stamp
            ]
        return list(set(changed))

    def list_changed(self, log: Log) -> dict[str, dict[str, str]]:
        """Stamp the changed folders anew, and return the stamps of each one's files. One that has gone has none."""
        listings: dict[str, dict[str, str]] = {}
        waiting = sorted(self.changed_folders(log), reverse=True)
        while waiting:
            if (folder := waiting.pop()) in listings:
                continue
            # Before the listing, so that no change falls in between. An unsettled stamp costs the next read a refresh.
            self.folders[folder] = log.folder_stamp(folder, wait=True)
            listings[folder], present = log.listing(folder)
            waiting += [child for child in present if child not in self.folders]
            children = {known for known in self.folders if known and known.rpartition("/")[0] == folder}
            for gone in children.difference(present):
                for known in [known for known in self.folders if f"{known}/".startswith(f"{gone}/")]:
                    del self.folders[known]
                    listings[known] = {}
        return listings

    def watch(self, stamps: dict[str, str]) -> None:
        """Choose the files to stat on every read, because git and editors write in place.

        One that was read while it was being written is empty, has a problem, or is among the newest.
        """
        details = {file: size_and_time(stamp) for file, stamp in stamps.items()}
        newest = sorted(details, key=lambda file: details[file][1], reverse=True)
        self.watched = {
            file: stamps[file]
            for rank, file in enumerate(newest)
            if details[file][1] and (rank < _NEWEST_WATCHED or file in self.troubled or details[file][0] == 0)
        }


class Manifest(msgspec.Struct):
    """Commits together with the rows that it describes."""

    format: str
    logs: dict[str, Seen] = {}
    next_doc: int = 0
    memories: int = 0
    problems: int = 0
    purged: list[str] = []  # in the project's log

    @staticmethod
    def of(db: Database) -> "Manifest | None":
        """Return None for a database that is still empty."""
        try:
            [json] = db.column("FROM manifest")
        except duckdb.CatalogException:
            return None
        manifest = msgspec.json.decode(json, type=Manifest)
        if manifest.format != CACHE_FORMAT:
            raise DamagedError("The cache is of another format.")
        return manifest

    def is_current(self, logs: Logs) -> bool:
        return all((seen := self.logs.get(scope)) and not seen.changed_folders(log) for scope, log in logs)


class _Changes(NamedTuple):
    folders: dict[str, str]  # of each file that was listed
    stamps: dict[str, str]  # of each file that is new or may have changed
    checksums: dict[str, str | None]  # of each stored file that is gone or may have changed


def refresh(db: Database, logs: Logs) -> Manifest:
    """Update the tables from the logs, wholly or not at all."""
    manifest = Manifest.of(db)
    if manifest and manifest.is_current(logs):
        return manifest
    db.rows("BEGIN")
    collecting = gc.isenabled()
    gc.disable()  # a replay makes millions of objects and no cycles
    try:
        if manifest is None:
            db.rows(sql("schema"))
            manifest = Manifest(CACHE_FORMAT)
        for scope, log in logs:
            seen = manifest.logs.setdefault(scope, Seen())
            changes = _scan(db, scope, log, seen)
            if changes.stamps or changes.checksums:
                _fold_again(db, scope, _store_files(db, scope, log, seen, changes), manifest)
            if isinstance(log, FolderLog):
                kept = {file: stamp for file, stamp in seen.watched.items() if file not in changes.checksums}
                seen.watch(kept | changes.stamps)
        [(manifest.memories, manifest.problems, manifest.purged)] = db.rows(sql("refresh.summary"))
        db.rows("UPDATE manifest SET json = $json", json=msgspec.json.encode(manifest).decode())
    except BaseException:
        db.connection.rollback()
        raise
    finally:
        if collecting:
            gc.enable()
    db.connection.commit()
    return manifest


def successors(db: Database, scope: str) -> dict[str, str]:
    """Return the successor of each memory that has one."""
    return dict(db.rows("SELECT id, superseded_by FROM memory WHERE scope = $s AND superseded_by IS NOT NULL", s=scope))


def _scan(db: Database, scope: str, log: Log, seen: Seen) -> _Changes:
    """List the changed folders, and compare them with the files that were read from them."""
    listings = seen.list_changed(log)
    folders = {file: folder for folder, files in listings.items() for file in files}
    stamps = {file: listings[folders[file]][file] for file in sorted(folders)}
    checksums = {}
    stored = "SELECT file, stamp, checksum FROM log_file WHERE scope = $scope AND folder IN $folders"
    for file, stamp, checksum in db.rows(stored, scope=scope, folders=list(listings)) if listings else ():
        if seen.place == repr(log) and stamps.get(file) == stamp:
            del stamps[file]
        else:
            checksums[file] = checksum
    seen.place = repr(log)
    return _Changes(folders, stamps, checksums)


def _store_files(db: Database, scope: str, log: Log, seen: Seen, changes: _Changes) -> list[str]:
    """Make the tables of files and lines say what the log does. Return the memories that this touches."""
    folders, stamps, before = changes
    # After a checkout, or in a cache from another worktree, most files have a new stamp and the same bytes.
    doubted = {file: stamp for file, stamp in stamps.items() if before.get(file)}
    checksums = {file: before[file] for file, content in log.read(doubted) if _checksum(content) == before[file]}
    outdated = list(before.keys() - checksums.keys())
    touched = db.rows(sql("refresh.forget"), scope=scope, files=list(before), outdated=outdated) if before else []
    problems: list[Problem] = []

    def lines() -> Iterator[tuple[Any, ...]]:
        for file, content in log.read({file: stamp for file, stamp in stamps.items() if file not in checksums}):
            checksums[file] = _checksum(content)
            for line in parse([(file, content)]):
                if isinstance(line, Problem):
                    problems.append(line)
                else:
                    event = line.event
                    touched.append((event.id, event.memory))
                    details = event.id, event.memory, event.op, str(event.time), event.source.via, event.source.session
                    yield scope, line.file, line.number, "counts", *details, line.raw.decode()

    db.insert("log_line", lines())
    db.insert("bad_line", [(scope, bad.file, bad.line, bad.cause) for bad in problems])
    db.insert("log_file", [(scope, folders[file], file, stamp, checksums.get(file)) for file, stamp in stamps.items()])
    seen.troubled = seen.troubled.difference(outdated).union(bad.file for bad in problems)
    if shared := db.column(sql("refresh.shared_ids"), scope=scope, events=[event for event, _ in touched]):
        touched += db.rows(sql("refresh.settle_roles"), scope=scope, events=shared)
    return list(dict.fromkeys(memory for _, memory in touched))


def _checksum(content: bytes | Problem) -> str | None:
    return hashlib.sha256(content).hexdigest()[:24] if isinstance(content, bytes) else None


def _fold_again(db: Database, scope: str, ids: list[str], manifest: Manifest) -> None:
    """Fold these memories a step at a time, and then together those of each cycle of supersession, old or new."""
    were_cyclic = in_cycles(successors(db, scope), ids)
    for start in tracked("Indexing", range(0, len(ids), _STEP), 1):
        _replace(db, scope, ids[start : start + _STEP], manifest)
    if cyclic := were_cyclic | in_cycles(successors(db, scope), ids):
        _replace(db, scope, sorted(cyclic), manifest)


def _replace(db: Database, scope: str, ids: list[str], manifest: Manifest) -> None:
    """Fold each memory, and give it a new doc number and new rows."""
    if docs := db.column("SELECT doc FROM memory WHERE scope = $scope AND id IN $ids", scope=scope, ids=ids):
        for table in ("memory", "posting", "cited_path", "dispute", "verification"):
            db.rows(f"DELETE FROM {table} WHERE doc IN $docs", docs=docs)
    histories = events_of(db, scope, ids)
    memories = fold_all(scope, histories)
    rows, postings, paths, disputes, verifications = [], [], [], [], []
    for doc, (id, memory) in enumerate(memories.items(), start=manifest.next_doc):
        record = memory.record
        cited = {split_lines(file)[0] for file in (*record.get("files", ()), *record.get("files_changed", ()))}
        rows.append(_row(doc, record))
        if record.get("state") != "purged":
            texts = [" ".join(each) if FIELDS[n].many else each for n, each in record.items() if n in _SEARCHED]
            fields = (_TITLE, record["title"]), (_TEXT, " ".join(texts)), (_PATHS, " ".join(cited))
            postings += [_field(doc, field, text) for field, text in fields if text]
        paths += [(doc, path, is_glob(path)) for path in cited]
        for field, writes in memory.disputes.items():
            sides = [Side(value, e.id, e.time, e.source.author, e.source.branch) for e, value in writes]
            disputes.append((doc, field, _encode(sides).decode()))
        if record["type"] == "verified_command":
            verifications += [
                (doc, record["title"], record.get("folder", ""), e.id, str(e.time), e.exit_code, e.source.session)
                for e in histories[id]
                if e.kind == "verify"
            ]
    manifest.next_doc += len(memories)
    db.insert("memory", rows)
    db.insert("cited_path", paths)
    db.insert("dispute", disputes)
    db.insert("verification", verifications)
    if postings:
        docs, shares, terms = map(list, zip(*postings, strict=True))
        db.rows(sql("refresh.add_postings"), docs=docs, shares=shares, terms=terms)


def _field(doc: int, field: tuple[float, float, int], text: str) -> tuple[int, int, str]:
    """The share is in thousandths, since whole numbers add up the same in any order."""
    weight, b, usual_length = field
    terms = analyse(text)
    share = round(1000 * weight / (1 - b + b * (terms.count(" ") + 1) / usual_length))
    return doc, max(share, 1), terms


def _row(doc: int, record: dict[str, Any]) -> tuple[Any, ...]:
    return (
        doc,
        record["scope"],
        record["id"],
        record["type"],
        record.get("state", "live"),
        record.get("status"),
        record.get("topic", ""),
        str(record["updated"]),  # DuckDB would read a datetime in the machine's time zone
        is_standing(record),
        content_id(record["scope"], record),
        record.get("superseded_by"),
        text_hash(gist(record)),
        plain_title(record["title"]),
        _encode(record).decode(),
    )
