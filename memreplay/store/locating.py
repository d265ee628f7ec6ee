"""Which of the project's files, or which memories, a caller means. People give paths from wherever they stand."""

import difflib
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any, cast

from msgspec.structs import replace

from eventlog.errors import MemError
from memreplay.store.naming import operation_named, shared_as
from memreplay.store.places import MARKER, Places, working_directory
from memreplay.store.store import Store
from memreplay.text.paths import native, on_disk
from memreplay.text.sanitise import one_line
from memreplay.values.fields import MAX_ITEMS, MAX_TEXT, Filters, plain_citation, relative_path, selection
from projections.citations import is_glob, split_lines
from projections.memory import FIELDS
from projections.queries import Selection, newest

_MOST_WARNED = 5
# ` (lines 5-9)`, `, line 5`, and a line and column as in `(12,5)`.
_WORDED_LINES = r"(?:,? \(?lines? (\d{1,9})(?:[-–](\d{1,9}))?\)?|\((\d{1,9}), ?\d{1,9}\))\Z"


def located(places: Places, given: Any) -> Any:
    """Return a citation, or each in a list, from the root. What is neither is left for the checks that follow."""
    if isinstance(given, list | tuple) and len(given) <= MAX_ITEMS:
        return [located(places, each) for each in given]
    if not isinstance(given, str) or len(given) > MAX_TEXT or not given.isprintable():
        return given
    given = native(given.strip())
    readings = [plain_citation(each) for each in dict.fromkeys([given, _undecorated(given)])]
    bases = [places.root]
    with suppress(MemError):
        bases.insert(0 if re.match(r"\.\.?(?:[/\\]|$)", given) else 1, working_directory())  # `.` is where one stands
    for citation, base in product(readings, bases):
        if _exists(base, _slashed(citation)) and (found := _from(places, base, citation)):
            return found
    return _from(places, places.root, readings[0]) or given


def _undecorated(citation: str) -> str:
    """Return it without what a chat, a shell or a link puts around a path. A file may have these in its name too."""
    lines = ""
    if place := re.search(_WORDED_LINES, citation):
        citation, lines = citation[: place.start()], f":{'-'.join(filter(None, place.groups()))}"
    citation = re.sub(r"#(?!L\d)[\w-]+\Z", "", citation.strip("`'\"").removeprefix("@")) + lines
    citation = re.sub(r"(?<=\w):(?=(?!L\d)[A-Za-z_][\w.]*\Z)", "::", citation)
    return os.path.expanduser(citation) if citation.startswith("~/") else citation


def _slashed(citation: str) -> str:
    return split_lines(citation)[0].replace("\\", "/")


def _from(places: Places, base: str, citation: str) -> str | None:
    path = _slashed(citation)
    found = path and _from_its_root(places, os.path.join(base, path))
    return on_disk(places.root, found) + citation[len(path) :] if found else None


def located_fields(places: Places, fields: Mapping[str, Any]) -> dict[str, Any]:
    paths = {name for name, field in FIELDS.items() if field.shape == "path"}
    return {name: located(places, value) if name in paths else value for name, value in fields.items()}


def selected(store: Store, filters: Filters) -> Selection:
    """Check the filters, once paths and the start of an operation's id are spelled out."""
    given: dict[str, Any] = dict(filters)
    given |= {name: located(store.places, given[name]) for name in ("file", "imported") if given.get(name)}
    if short := [name for name in ("op", "added") if given.get(name)]:
        given |= store.read(lambda db: {name: operation_named(db, given[name]) for name in short})
    chosen = selection(store.places.root, cast(Filters, given))
    if chosen.states != ("deleted",):
        return chosen
    # What was shared is not among the deleted. It has only moved.
    private = [Selection(states=["deleted"], scope=scope) for scope in ("local", "global")]
    moved = store.read(lambda db: shared_as(db, [memory for each in private for memory in newest(db, each, 0)]))
    return replace(chosen, without=list(moved))


def warn_of_missing(store: Store, citations: Iterable[str]) -> None:
    """A memory is brought by the files that it cites, so a slip in one would hide it. The file may be yet to come."""
    root = store.places.root
    paths = dict.fromkeys(split_lines(relative_path(root, each))[0] for each in citations if each.strip())
    missing = [path for path in paths if not _exists(root, path)]
    known = []
    with suppress(MemError):  # the memory is saved by now
        files = store.files(ignored=False) if missing else []
        known = [path for path in [*files, *set(map(os.path.dirname, files))] if path.split("/")[0] != MARKER]
    for path in missing[:_MOST_WARNED]:
        near = None if is_glob(path) else _nearest(path, known)
        store.warn(one_line(f"There is no {path} in the project. " + (f"Did you mean {near}?" if near else "")))
    if more := missing[_MOST_WARNED:]:
        store.warn(f"Nor do {len(more)} more of the cited paths exist.")


def absent(store: Store, citations: Iterable[str]) -> set[str]:
    """Return the citations whose file or folder is not in the working tree."""
    return {each for each in citations if not store.commit and not _exists(store.places.root, each)}


def fixed_part(citation: str) -> str:
    """Return the cited file or folder; for a glob, the folder that it starts in."""
    path = split_lines(citation)[0]
    return os.path.dirname(re.split(r"[*?{]", path)[0]) if is_glob(path) else path


def _exists(base: str, citation: str) -> bool:
    return os.path.lexists(os.path.join(base, fixed_part(citation)))


def _from_its_root(places: Places, path: str) -> str | None:
    """Return the path as the working tree that holds it knows it, if that is one of this project's."""
    path = os.path.normpath(path)
    if not (path + os.sep).startswith(os.path.join(places.root, "")):
        path = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
    root, theirs = places.root, Places(path)
    if places.top and theirs.top and theirs.common_folder == places.common_folder:
        root = os.path.normpath(os.path.join(theirs.top, os.path.relpath(places.root, places.top)))
    return Path(path).relative_to(root).as_posix() if Path(path).is_relative_to(root) else None


def _nearest(path: str, known: list[str]) -> str | None:
    """Go by the name first, since the folder is what is most often wrong, and then by the whole path."""
    names: dict[str, list[str]] = {}
    for each in known:
        names.setdefault(each.rpartition("/")[2].lower(), []).append(each)
    name = path.partition(":")[0].rpartition("/")[2].lower()
    close = [name] if name in names else difflib.get_close_matches(name, names, 3, cutoff=0.75)
    candidates = [each for name in close for each in names[name] if each != path]
    return next(iter(difflib.get_close_matches(path, candidates, 1, cutoff=0)), None)
