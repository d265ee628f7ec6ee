"""Memories as people write them in Markdown: a note with its own front matter, and a memory opened for editing."""

from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Any

from eventlog.errors import InvalidInputError
from memreplay.store.naming import find_memory
from memreplay.store.store import Store
from memreplay.text.sanitise import clip
from memreplay.text.secrets import redact
from memreplay.values import documents
from memreplay.values.choices import memory_type, moment
from memreplay.values.fields import MAX_TITLE
from memreplay.writing import editing
from memreplay.writing.operation import write
from memreplay.writing.saving import Saved
from projections.memory import FIELDS, Memory, default, stated

# What other tools' notes mean as we do. Their `type`, `status` or `id` mean other things, and stay in the body.
_SHARED_KEYS = ("title", "topic", "group", "tags", "files", "created")
_OFFERED = ("type", "title", "topic", "tags", "files")  # shown in the editor even when empty


def unwrapped(store: Store, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the arguments of a save with a note's own front matter moved into them. Those given outrank it."""
    body = given.get("body")
    has_header = isinstance(body, str) and body.lstrip("\ufeff \t\r\n").startswith("---")
    if not has_header or memory_type(given["type"]) != "note":
        return dict(given)
    try:
        found = _front_matter(given["body"])
    except InvalidInputError as error:
        store.warn(f"{error.problem} It is kept as part of the text.")
        return dict(given)
    return found | {name: value for name, value in given.items() if value is not None and name != "body"}


def title_of(store: Store, text: str, name: str) -> str:
    """Return a note's title: that of its front matter, else a heading that opens it, else `name` or its first line."""
    from markdown_it import MarkdownIt

    arguments = unwrapped(store, {"type": "note", "body": text})
    if title := arguments.get("title"):
        return str(title)
    # Redacted first: the start of a secret, once clipped, would no longer be recognised.
    blocks = MarkdownIt().parse(redact(documents.split(arguments["body"])[1][:20_000])[0])
    texts = [(before.type, each.content) for before, each in pairwise(blocks) if each.content]
    opening = texts[0][1].split("\n")[0] if texts else ""
    title = opening if texts and texts[0][0] == "heading_open" else name or clip(opening, 80)
    if not title.strip():
        raise InvalidInputError("The note has no title.", "Give one, or start the note with a heading.")
    return clip(title, MAX_TITLE)


def edit(store: Store, id: str, editor: Callable[[str, Callable[[str], Saved]], Saved]) -> Saved:
    """Give `editor` the memory as Markdown with front matter, and a function that saves the edited text."""
    store.require_writable()
    memory = store.read(lambda db: find_memory(db, id))
    if memory.state == "purged":
        raise InvalidInputError(f"{memory.id} was purged, so it cannot be changed.", "Save a new memory.")
    header = {name: getattr(memory, name) for name in _OFFERED} | stated(memory)
    text = documents.compose(header, header.pop("body", ""), documents.HEADER_FIELDS)
    return editor(text, lambda edited: _save_edit(store, memory, edited))


def _save_edit(store: Store, memory: Memory, text: str) -> Saved:
    """Write the fields in which `text` differs from the memory. A line that was removed clears its field."""
    if documents.split(text)[0] is None:
        raise InvalidInputError("The front matter is gone, so nothing was changed.", "Keep the two `---` lines.")
    header, body = documents.take(text, documents.HEADER_FIELDS)
    edited = documents.typed({name: value for name, value in header.items() if value != ""})
    type = memory_type(edited.get("type", memory.type))
    documents.refuse_slips(text, documents.HEADER_FIELDS, type, memory.body)
    cleared = {"type": type, "title": "", "kind": ""}
    values = {name: default(name, type) for name in FIELDS} | cleared | edited | {"body": body}
    changed = {
        name: value
        for name, value in values.items()
        if value is not None and value != (getattr(memory, name) if getattr(memory, name) is not None else "")
    }
    if not changed:
        return Saved(memory.id, "unchanged", memory.scope, memory.state)
    return write(store, lambda operation: editing.update(operation, memory.id, changed, version=memory.version))


def _front_matter(text: str) -> dict[str, Any]:
    if documents.is_export(text):
        wanted = {*FIELDS, "key", "created"} - {"status"}  # a note has none
        return {name: value for name, value in documents.from_markdown(text).items() if name in wanted}
    typed = documents.split(text)[0] or ""
    if len(typed) > documents.MAX_OWN_HEADER:
        raise InvalidInputError(f"The front matter has over {documents.MAX_OWN_HEADER:,} characters.")
    header = documents.load(typed)
    usable = [name for name in _SHARED_KEYS if name in header and _is_usable(name, header[name])]
    if {"topic", "group"} <= set(usable):
        usable.remove("group")
    header, body = documents.take(text, usable)
    fields = documents.typed({"topic" if name == "group" else name: value for name, value in header.items()})
    return fields | {"body": body}


def _is_usable(field: str, value: Any) -> bool:
    if field in documents.COMMA_LISTS and isinstance(value, list):
        return all(isinstance(item, str) for item in value)
    if field == "created" and value and isinstance(value, str):
        try:
            moment(field, value)
        except InvalidInputError:
            return False
    return isinstance(value, str)
