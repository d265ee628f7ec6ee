"""Whatever fails, no acknowledged event is lost, nothing hangs, and the user sees no traceback."""

import errno
import io
import itertools
import json
import os
import random
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from fastmcp import Client
from helpers import event, titles
from hypothesis import given, settings
from hypothesis import strategies as st

from eventlog.errors import StorageError
from eventlog.events import Line, Problem, decode, read_lines
from eventlog.logs import append, pack_files
from mcp_server.server import build
from memreplay import TYPES

CALLS = [(io, "open"), (os, "open"), (os, "mkdir"), (os, "fsync"), (os, "replace"), (os, "close")]


class Disk:
    """Counts the calls that change the disk, and fails the one numbered `failing` or, if `full`, all from it on."""

    def __init__(self, failing, full):
        self.failing, self.full, self.calls = failing, full, 0

    @property
    def failed(self):
        return self.calls > self.failing

    def step(self):
        self.calls += 1
        if self.calls - 1 == self.failing or (self.full and self.failed):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    @contextmanager
    def installed(self):
        disk = self

        class File(io.FileIO):
            def write(self, content):
                super().write(content[: len(content) // 2])
                disk.step()
                return len(content) // 2 + super().write(content[len(content) // 2 :])

        def faulty(real):
            def call(*arguments, **options):
                creates = real is real_open and arguments[1:2] == ("xb",)
                if creates or (real is not real_open and (real is not real_close or arguments[0] in descriptors)):
                    self.step()
                result = File(arguments[0], "x") if creates else real(*arguments, **options)
                if real is real_os_open:
                    descriptors.add(result)
                return result

            return call

        real_open, real_close, real_os_open, descriptors = io.open, os.close, os.open, set()
        with pytest.MonkeyPatch.context() as patch:
            for module, name in CALLS:
                patch.setattr(module, name, faulty(getattr(module, name)))
            yield


@pytest.mark.parametrize("full", [False, True])
def test_failing_each_call_of_an_append_leaves_all_of_it_or_none(tmp_path, full):
    files = pack_files([decode(json.dumps(event(number, "save", "a"))) for number in range(1001)])
    assert len(files) == 2
    for failing in itertools.count():
        log, disk = tmp_path / str(failing) / "log", Disk(failing, full)
        try:
            with disk.installed():
                append(log, files)
            expected = files
        except StorageError as error:
            assert "Nothing was saved" in str(error)
            expected = {}
        assert {path.relative_to(log).as_posix(): path.read_bytes() for path in log.rglob("*.*")} == expected
        if not disk.failed:
            break
    assert failing > 10
    assert expected == files


def test_failing_each_call_of_a_save_is_reported_truthfully(repo, project):
    acknowledged, refused = [], 0
    for failing in itertools.count():
        disk = Disk(failing, full=False)
        with disk.installed():
            result = repo.mem("save", "summary", f"Summary {failing}", "--todo", f"Todo {failing}")
        if result.code == 0:
            acknowledged += [f"Summary {failing}", f"Todo {failing}"]
        else:
            refused += 1
            assert (result.code, result.err.count("\n")) == (1, 1)
        assert sorted(titles(project.memories(limit=0))) == sorted(acknowledged)
        if not disk.failed:
            break
    assert refused >= 5


def test_a_file_cut_at_any_byte_costs_only_the_line_that_was_cut():
    lines = [json.dumps(event(n, "save", "abc"[n], title="Café 東京"), ensure_ascii=False).encode() for n in range(3)]
    content = b"\n".join(lines) + b"\n"
    for end in range(len(content) + 1):
        pieces = [piece for piece in content[:end].split(b"\n") if piece]
        read = list(read_lines("file", content[:end]))
        assert [item.raw if isinstance(item, Line) else None for item in read] == [
            piece if piece in lines else None for piece in pieces
        ]


def test_a_log_with_every_cut_of_a_file_is_read(repo, project):
    kept = project.save("note", "Kept").id
    whole = json.dumps(event(1, "save", "a", title="Café"), ensure_ascii=False).encode()
    for end in range(len(whole)):
        repo.write(f".mem/log/2026-01/{end}.jsonl", whole[:end])
    assert [memory.id for memory in project.memories()] == [kept]
    assert len(project.problems()) == len(whole) - 1


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=5,
)


@settings(max_examples=200)
@given(st.binary(max_size=60), st.sampled_from(list(event(1, "save", "a"))), ANY_JSON)
def test_the_reader_accounts_for_every_line_of_generated_input(junk, key, value):
    content = b"\n".join([junk, json.dumps(event(1, "save", "a") | {key: value}).encode()])
    read = list(read_lines("file", b"x\n" + content))
    assert len(read) == 1 + sum(bool(line.strip()) for line in content.split(b"\n"))
    assert isinstance(read[0], Problem)


ODD_TEXTS = ["", *" \0\n\u2028'\"\\%{[", "{a,", "**", "../x", "/x", "a:0-0", "é" * 400]
ODD_TIMES = ["0001-01-01T00:00:00Z", "9999-12-31T23:59:59.999999Z", "1969-12-31T23:59:59Z"]


def test_every_read_survives_valid_events_that_no_writer_would_make(repo):
    chance = random.Random(1)
    texts = ["body", "why", "topic", "folder", "purpose", "resume", "plan", "origin", "answer"]
    lists = ["files", "tags", "links", "anchors", "files_changed", "alternatives"]
    events = []
    for number in range(1, 300):
        fields = {name: chance.choice(ODD_TEXTS) for name in chance.sample(texts, 3)}
        fields |= {name: chance.sample(ODD_TEXTS, 3) for name in chance.sample(lists, 2)}
        fields |= {"title": f"word {chance.choice(ODD_TEXTS)}", "type": chance.choice(TYPES), "pinned": number % 2 == 0}
        kind = chance.choice(["save", "update", "verify"])
        made = event(number, kind, chance.choice("abcdefghjkmn"), [chance.randrange(300)], exit_code=1, **fields)
        events.append(made | {chance.choice(["time", "created"]): chance.choice(ODD_TIMES)})
    repo.write_events(*events)
    reads = ["replay", "list", "resume", "index", "log", "conflicts", "stale", "topics", "rules", "diff", "search word"]
    reads += ["context word --file a/b", "list --file a", "export --out -", "export --out ../out"]
    queries = [["query", f"FROM {view}"] for view in ("all_memories", "events", "commands", "conflicts")]
    for arguments in [*map(str.split, reads), ["show", *"abcdefghjkmn"], *queries]:
        result = repo.mem(*arguments)
        assert (result.code, "Skipped" in result.err) == (0, False), (arguments, result.err)


@pytest.mark.anyio
async def test_a_running_server_outlives_its_cache(repo, project):
    folder = Path(project.store.places.cache_folder)
    cache = folder / "cache.duckdb"
    noise = random.Random(1).randbytes
    damages = [
        cache.unlink,
        lambda: shutil.rmtree(folder),
        lambda: cache.write_bytes(noise(50_000)),
        lambda: cache.write_bytes(cache.read_bytes()[:20_000]),
        lambda: cache.write_bytes(cache.read_bytes()[:12_288] + noise(cache.stat().st_size - 12_288)),
        lambda: (cache.unlink(), cache.mkdir()),
    ]
    async with Client(build(str(repo.path))) as client:
        for number, damage in enumerate(damages, start=1):
            await client.call_tool("save_memory", {"type": "note", "title": f"Heron {number}"})
            await client.call_tool("search_memory", {"query": "heron"})
            damage()
            found = await client.call_tool("search_memory", {"query": "heron"})
            assert found.content[0].text.count("Heron") == number


@contextmanager
def read_only(folder):
    paths = [folder, *folder.rglob("*")]
    modes = [path.stat().st_mode for path in paths]
    for path, mode in zip(paths, modes, strict=True):
        path.chmod(mode & ~0o222)
    try:
        yield
    finally:
        for path, mode in zip(paths, modes, strict=True):
            path.chmod(mode)


@pytest.mark.posix
def test_a_read_only_git_directory_stops_only_private_saves(repo, project):
    project.save("note", "Heron one")
    project.count()
    # Root ignores modes unless it gives up the capability to.
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []

    def mem(*arguments):
        return subprocess.run([*unprivileged, "mem", *arguments], cwd=repo.path, capture_output=True, text=True)

    with read_only(repo.path / ".git"):
        saved, private = mem("save", "note", "Heron two"), mem("save", "note", "Heron three", "--scope", "local")
        found = mem("search", "heron")
    assert (saved.returncode, "without the clone's private copy" in saved.stderr) == (0, True)
    assert (private.returncode, private.stderr.count("\n"), "Nothing was saved" in private.stderr) == (1, 1, True)
    assert (found.returncode, found.stdout.count("Heron")) == (0, 2)
