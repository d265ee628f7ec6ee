"""What is exported comes back whole, whatever its text."""

import tempfile
from pathlib import Path

import pytest
from helpers import empty, in_memory, mem
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import json

import memreplay
from memreplay.importing import formats
from memreplay.importing.sources import SourceFile
from memreplay.values import documents
from memreplay.values.fields import Cleaner, as_one_command
from memreplay.writing import editing
from memreplay.writing.operation import write
from memreplay.writing.saving import save_drafts
from projections.memory import FIELDS, default

AWKWARD = [
    "---", "\n---\n", "...", "\n", "\n\n", "  ", "\t", ": ", " #", "- ", "*.rs", "'", '"', "\\", "no", "null", "1.10",
    "2024-01-02", "\x85", "\u2028", "\ufeff", "\x1b[0m", "é", "规则", "💥", "../", "CON", "AGENTS", "index", "vendor",
    "```", "<!-- mem:begin rules -->", "---\ntitle: inner\n---\n", "---\ndraft: true\n---\n\n", "## Status\n",
    "\0", "\r", "\x1a", "\x0c", '{"', '"entityType":', "memreplay: 2\n",
]  # fmt: skip
texts = st.lists(st.sampled_from(AWKWARD) | st.text(st.characters(codec="utf-8"), max_size=5), max_size=5).map("".join)
lists = st.lists(texts, max_size=2)
paths = st.lists(st.sampled_from(["src/a b.py", "*.rs", "{a,b}/**", "db.py:3-9"]), max_size=2)
TEXTS = ("body", "why", "topic", "purpose", "task", "outcome", "resume", "plan", "raised_by", "answer", "origin")


@st.composite
def fields(draw):
    type = draw(st.sampled_from(memreplay.TYPES))
    optional = dict.fromkeys(TEXTS, texts) | dict.fromkeys(("tags", "alternatives", "commands_run"), lists)
    optional |= {"files": paths, "files_changed": paths, "pinned": st.booleans(), "confidence": st.floats(0, 1)}
    optional |= {"severity": st.sampled_from(["low", "high"]), "kind": st.just("concern"), "folder": st.just("api")}
    if type in memreplay.STATUSES:
        optional["status"] = st.sampled_from(memreplay.STATUSES[type])
    title = texts.map(lambda text: f"{text}t")
    if type == "verified_command":  # any other cannot be saved at all
        title = title.filter(as_one_command)
    return draw(st.fixed_dictionaries({"type": st.just(type), "title": title, "body": texts}, optional={
        name: strategy for name, strategy in optional.items() if name != "body"
    }))  # fmt: skip


def state(project):
    kept = (*FIELDS, "key", "scope", "state", "superseded_by", "created")
    return {m.id: {name: getattr(m, name) for name in kept} for m in project.memories(limit=0, state="all")}


@settings(max_examples=60)
@given(fields())
def test_a_file_gives_back_the_fields_that_it_was_made_from(tmp_path, given):
    values = Cleaner("/project", refuse_secrets=False).values(given)
    memory = memreplay.Memory(
        id="a" * 10,
        scope="project",
        created=None,
        updated=None,
        version="",
        source=memreplay.Source("manual"),
        **values,
    )
    defaults = {name: default(name) for name in FIELDS}
    written = {"a.md": documents.to_markdown(memory).encode(), "a.jsonl": json.encode(documents.to_object(memory))}
    for name, content in written.items():
        (tmp_path / name).write_bytes(content)
        source = SourceFile(tmp_path, tmp_path / name)
        [read] = formats.read(formats.recognise(source), source)
        assert defaults | read.fields == defaults | values


@pytest.mark.parametrize("out", ["folder", "file.jsonl", ".clinotes"])
def test_a_nul_in_a_body_comes_back(tmp_path, out):
    first, second = (memreplay.init(tempfile.mkdtemp(dir=tmp_path)) for _ in range(2))
    first.save("fact", "Names end in NUL", body="git prints a\0b\0 with -z")
    assert mem(first.root, "export", "--out", tmp_path / out).code == 0
    assert mem(second.root, "import", tmp_path / out).code == 0
    assert [memory.body for memory in second.memories()] == ["git prints a\0b\0 with -z"]


def test_export_then_import_gives_the_same_memories(tmp_path, log_alone):
    first, second = in_memory(tmp_path / "first"), in_memory(tmp_path / "second")

    @settings(max_examples=settings().max_examples // 2)
    @given(
        st.lists(st.tuples(fields(), st.none() | texts), min_size=1, max_size=4),
        st.sampled_from(["", "a.jsonl"]),
        st.booleans(),
    )
    def round_trip(saves, name, deleted):
        empty(first)
        empty(second)

        def save(operation):
            return save_drafts(operation, [editing.draft(operation, values, key=key) for values, key in saves])

        some = write(first.store, save)[0].id
        reworded = first.save("decision", "First wording", links=[some, "https://example.com"], supersedes=[some]).id
        first.update(reworded, title="Second wording")
        if deleted:
            write(first.store, lambda operation: editing.set_on_each(operation, [reworded], {"deleted": True}))

        path = Path(tempfile.mkdtemp(dir=tmp_path), name)
        first.export(path, state="all")
        before = state(first)
        assert second.import_files(path).problems == []
        assert state(second) == before
        for project in (first, second):
            again = project.import_files(path)
            assert (again.created, again.updated, again.problems) == (0, 0, [])

    round_trip()
