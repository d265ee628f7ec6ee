"""The form that creates or edits a memory. Whatever goes wrong, the user gets their text back."""

from collections.abc import Mapping
from typing import Any

from starlette.responses import Response

from cli.dashboard import forms
from cli.dashboard.diffs import marked
from cli.dashboard.pages import status_of
from cli.dashboard.visit import Visit
from memreplay import ChangedError, InvalidInputError, MemError, Memory


def new(visit: Visit) -> Response:
    """The address can give the type and the topic, or name a memory that the new one will supersede."""
    old = visit.project.get(visit.query["supersedes"]) if "supersedes" in visit.query else None
    blank = forms.blank_texts()
    texts = blank | {name: visit.query[name] for name in ("type", "topic") if name in visit.query}
    if old:
        texts |= {name: forms.texts_of(old)[name] for name in ("type", "topic", "tags", "files", "pinned")}
    return _form(visit, texts, forms.fingerprints(blank), old=old, scope=old.scope if old else "project")


def create(visit: Visit) -> Response:
    old = visit.project.get(visit.form["supersedes"]) if visit.form.get("supersedes") else None
    scope = old.scope if old else visit.form.get("scope", "project")
    blank, mine = forms.blank_texts(), forms.edited(visit.form)
    try:
        values = forms.values_of({"type": blank["type"], "title": ""} | mine)
        saved = visit.project.save(**values, scope=scope, supersedes=[old.id] if old else [])
    except MemError as error:
        return _form(visit, blank | mine, forms.fingerprints(blank), error, old=old, scope=scope)
    return visit.done(saved.status, saved)


def edit(visit: Visit) -> Response:
    memory = visit.project.get(visit.id)
    texts = forms.texts_of(memory)
    return _form(visit, texts, forms.fingerprints(texts), memory=memory, version=memory.version)


def update(visit: Visit) -> Response:
    if not (version := visit.form.get("version")):
        raise InvalidInputError("The form does not say which version was edited.", "Open the edit page again.")
    if not (mine := forms.edited(visit.form)):
        return visit.go(f"memories/{visit.project.get(visit.id).id}", did="unchanged")
    try:
        saved = visit.project.update(visit.id, version=version, **forms.values_of(mine))
    except MemError as error:
        memory = visit.project.get(visit.id)
        if memory.version != version:
            return _both_versions(visit, memory, mine)
        texts = forms.texts_of(memory)
        return _form(visit, texts | mine, forms.fingerprints(texts), error, memory=memory, version=version)
    return visit.done(saved.status, saved)


def _both_versions(visit: Visit, memory: Memory, mine: Mapping[str, str]) -> Response:
    """Show the two, over a form that has the user's changes on top of the newer version."""
    theirs = forms.texts_of(memory)
    before, now = forms.started_with(visit.form), forms.fingerprints(theirs)
    typed = theirs | forms.sent(visit.form)
    differences = [
        (name, marked(theirs[name], typed[name]), marked(typed[name], theirs[name]), name in mine, now[name] != was)
        for name, was in before.items()
        if typed[name] != theirs[name]
    ]
    error = ChangedError(
        "This memory changed while you were editing it, so your edit is not saved yet.",
        "The form below has your changes on top of the newer version. Save it, and the history keeps both.",
    )
    return _form(visit, theirs | dict(mine), now, error, memory=memory, version=memory.version, differences=differences)


def _form(
    visit: Visit, texts: Mapping[str, str], was: Mapping[str, str], error: MemError | None = None, **details: Any
) -> Response:
    return visit.page(
        "edit",
        status_of(error) if error else 200,
        texts=texts,
        was=was,
        error=error,
        text_fields=forms.TEXT_FIELDS,
        side_fields=forms.SIDE_FIELDS,
        topics=visit.project.topics(),
        **{"memory": None, "old": None, "differences": []} | details,
    )
