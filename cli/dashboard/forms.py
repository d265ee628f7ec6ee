"""The form that creates, replaces, edits or merges memories. Whatever goes wrong, the user gets their text back.

A browser sends every field, with its own line ends. So a form carries the texts that it started with, and only those
that differ are written: an edit claims no field that the user left alone.
"""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import asdict
from starlette.responses import HTMLResponse, Response

import memreplay
from cli.dashboard import diffs, markup
from cli.dashboard.visit import Visit, status_of
from memreplay import ChangedError, ExistsError, InvalidInputError, MemError, Saved

Texts = dict[str, str]

FIELDS = {name: field for name, field in memreplay.FIELDS.items() if name != "origin"}
# What stands between the items of each list.
SEPARATORS = {name: ", " if name == "tags" else "\n" for name, field in FIELDS.items() if field.many}
# The wide column. What a type adds comes before the lists that every memory has.
_WIDE = [name for name in FIELDS if name == "title" or FIELDS[name].shape == "text" or SEPARATORS.get(name) == "\n"]
_WIDE.sort(key=lambda name: FIELDS[name].many and not FIELDS[name].types)
BLANK = dict.fromkeys(FIELDS, "") | {"type": "decision", "confidence": "1.0", "pinned": "no"}
_CHANGED = "This changed while you were editing, so nothing is saved yet.", "Check the form below, and save again."


class Difference(NamedTuple):
    """A field as it is saved and as it was typed, and what the form now has."""

    name: str
    theirs: str
    mine: str
    outcome: str = ""
    clashes: bool = False


def new(visit: Visit) -> Response:
    """The address can give the type and the topic, or name a memory that the new one will supersede."""
    start = BLANK | {name: visit.query[name] for name in ("type", "topic") if name in visit.query}
    old = visit.project.get(visit.query["supersedes"]) if "supersedes" in visit.query else None
    if old:
        if old.superseded_by and (heir := visit.find(old.superseded_by)) and heir.state == "live":
            old = heir  # or two replacements would both be live
        start |= _texts_of(visit.project.inheritance(old.id))

    def save(texts: Texts) -> Saved:
        # What a replacement's form shows is what it gets, so a cleared field is given too, and is not inherited.
        given = {name: text for name, text in _sent(visit.form).items() if {text, start[name]} != {BLANK[name]}}
        values = _values_of({"type": texts["type"], "title": ""} | ({"pinned": "no"} if old else {}) | given)
        values |= {"scope": old.scope, "supersedes": [old.id]} if old else {"scope": visit.form.get("scope", "project")}
        return visit.project.save(**values, only_new=True, onto=visit.form.get("onto"))

    return _answer(visit, start, old.version if old else "", save, "Saved.", old=old)


def edit(visit: Visit) -> Response:
    memory = visit.project.get(visit.id)
    conflicts = visit.project.conflicts(memory.id) if memory.disputed else []

    def save(texts: Texts) -> Saved:
        if not (values := _values_of(_edited(visit.form))):
            return Saved(memory.id, "unchanged", memory.scope)
        return visit.project.update(memory.id, version=memory.version, **values)

    start = _texts_of(asdict(memory))
    return _answer(visit, start, memory.version, save, "Changes saved.", memory=memory, conflicts=conflicts)


def merge(visit: Visit) -> Response:
    if "other" not in visit.query:
        return visit.go("review")
    pair = [visit.project.show(id) for id in (visit.id, visit.query["other"])]
    ids, versions = [memory.id for memory in pair], [memory.version for memory in pair]
    start = {"title": pair[0].title}
    for name in ("body", "why"):
        start[name] = "\n\n".join(dict.fromkeys(filter(None, (getattr(memory, name) for memory in pair))))

    def save(texts: Texts) -> Saved:
        return visit.project.merge(*ids, versions=versions, title=texts["title"], body=texts["body"], why=texts["why"])

    return _answer(visit, _texts_of(start), " ".join(versions), save, "Merged into one.", pair=pair)


def _answer(
    visit: Visit, start: Texts, version: str, save: Callable[[Texts], Saved], did: str, **shown: Any
) -> Response:
    """Show the form, or save what it sent. `start` is what it would start with now, which is of `version`."""

    def form(texts: Texts, error: MemError | None = None, **more: Any) -> Response:
        values = dict.fromkeys(("memory", "old", "pair", "twin", "conflicts", "differences"), ()) | shown | more
        values |= {"was": json.dumps(start, ensure_ascii=False), "version": version, "topics": visit.project.topics()}
        return visit.page("edit", status_of(error) if error else 200, texts=texts, error=error, wide=_WIDE, **values)

    if not visit.is_post:
        return form(start)
    if version and "version" not in visit.form:
        raise InvalidInputError("The form does not say which version was edited.", "Open its page again.")
    texts = start | _sent(visit.form)
    if visit.form.get("version", "") != version:
        texts, differences = _rebased(visit.form, start)
        memory = shown.get("memory")  # an edit goes on if all that came between left its texts alone
        if differences or not memory or memory.state != "live" or memory.disputed:
            return form(texts, ChangedError(*_CHANGED), differences=differences)
    try:
        saved = save(texts)
    except ExistsError as error:
        twin = visit.project.get(error.name)
        # What the new memory would change in the one that has its wording.
        theirs = _texts_of(asdict(twin))
        given = [name for name, text in texts.items() if name != "title" and text != BLANK[name]]
        changed = [name for name in given if _items(name, texts[name]) != _items(name, theirs[name])]
        return form(texts, error, twin=twin, differences=[Difference(n, theirs[n], texts[n]) for n in changed])
    except MemError as error:  # if another process changed it just now, the next save shows how
        return form(texts, error)
    visit.warnings += saved.route_warnings
    return visit.done(did, saved, routes=saved.routes)


def preview(visit: Visit) -> Response:
    return HTMLResponse(markup.markdown(visit.form.get("body", ""), visit.base, visit.form.get("origin", "")))


def _texts_of(values: Mapping[str, Any]) -> Texts:
    """Return what the controls for these values start with."""
    return {
        name: _as_sent(diffs.as_text(value, SEPARATORS.get(name, "")))
        for name, value in values.items()
        if name in FIELDS
    }


def _started_with(form: Mapping[str, str]) -> Texts:
    try:
        return BLANK | msgspec.json.decode(form.get("was", "{}"), type=Texts)
    except msgspec.MsgspecError:
        raise InvalidInputError("The form does not say what it started with.", "Open its page again.") from None


def _sent(form: Mapping[str, str]) -> Texts:
    return {name: _as_sent(form[name]) for name in FIELDS if name in form}


def _edited(form: Mapping[str, str]) -> Texts:
    """Return the texts that the user changed."""
    was = _started_with(form)
    return {name: text for name, text in _sent(form).items() if text != was[name]}


def _rebased(form: Mapping[str, str], now: Texts) -> tuple[Texts, list[Difference]]:
    """Return the user's changes on top of the newer texts, and each field that someone else has changed."""
    was, mine, differences = _started_with(form), _edited(form), []
    for name, theirs in now.items():
        typed = mine.get(name, was[name])
        if theirs == was[name] or _items(name, typed) == _items(name, theirs):
            continue
        if name not in mine:
            differences.append(Difference(name, theirs, typed, "Changed meanwhile. The form has that."))
        elif (both := _joined(name, was[name], theirs, typed)) is None:
            differences.append(Difference(name, theirs, typed, "Changed by both. Saving replaces theirs.", True))
        else:
            mine[name] = both
            differences.append(Difference(name, theirs, typed, "Changed by both. The form has both changes."))
    return now | mine, differences


def _joined(name: str, was: str, theirs: str, mine: str) -> str | None:
    if name not in SEPARATORS:
        return diffs.merged(was, theirs, mine) if FIELDS[name].shape == "text" else None
    before, one, other = (_items(name, text) for text in (was, theirs, mine))
    removed = set(before) - (set(one) & set(other))
    return SEPARATORS[name].join(item for item in dict.fromkeys(one + other) if item not in removed)


def _items(name: str, text: str) -> list[str]:
    """Return a list's items, or any other text alone, without the spacing that a save would tidy."""
    separator = {", ": r"[,\n]", "\n": r"\n"}.get(SEPARATORS.get(name, ""), r"\Z")
    return [item.strip() for item in re.split(separator, text) if item.strip()]


def _values_of(texts: Mapping[str, str]) -> dict[str, Any]:
    """Return texts as the Python API takes them."""
    return {name: _items(name, text) if name in SEPARATORS else _value(name, text) for name, text in texts.items()}


def _value(name: str, text: str) -> Any:
    match FIELDS[name].shape:
        case "switch":
            return text == "yes"
        case "choice" if name != "kind":  # the others cannot be cleared, so a blank leaves them to their default
            return text or None
        case "number":
            try:
                return float(text or 1)
            except ValueError:
                raise InvalidInputError(f"The {name} is not a number.", "Give one from 0 to 1.") from None
    return text


def _as_sent(text: str) -> str:
    """Undo the differences that a trip through HTML and a browser makes."""
    return re.sub(r"\r\n?", "\n", text).replace("\0", "\ufffd").lstrip("\n")
