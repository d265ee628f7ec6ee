"""Speed, as ratios within one run, on logs of one file per event with a tenth of the memories edited.

The text is generated, or comes from a folder that holds memories.jsonl and queries.jsonl, and is mixed to make more.
"""

import argparse
import functools
import json
import random
import statistics
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import hooks
from common import (
    BIN,
    Peer,
    against_floor,
    generated,
    isolate,
    measured,
    new_repository,
    print_table,
    ratio,
    read_jsonl,
    run,
    seconds,
    server,
)

import memreplay
from eventlog.events import Event, Fields, Source, event_id, keyed_id
from eventlog.logs import pack_files
from memreplay.hooks import cache_warmup
from memreplay.text.secrets import redact

SOURCE = Source("mcp", "claude-code", "0" * 36, "Bench", "main", "0" * 40)


@functools.cache
def cleaned(text):
    """As a save would leave it, or `mem check` could fail."""
    return redact(text)[0]


def records(seeds, count, prefix="m"):
    chance = random.Random(count)
    for number in range(count):
        one, other = chance.choices(seeds, k=2)
        body = f"{cleaned(one['body'])}\n\nAlso: {cleaned(other['body'])}".strip()
        yield {"key": f"{prefix}{number}", "title": one["title"], "body": body, "files": one["files"]}


def write_log(root, memories, days):
    """Write the files that saves and edits over `days` would have, and give `memories` their edited text."""
    now = datetime.now(UTC)
    for number, memory in enumerate(memories):
        at = now - timedelta(days=days) * (1 - number / len(memories))
        common = {"v": 1, "memory": keyed_id("project", memory["key"]), "source": SOURCE}
        events = [
            Event(id=(id := event_id(at)), op=id, time=at, kind="save", set=Fields(type="note", **memory), **common)
        ]
        if number % 10 == 0:
            memory["body"] += " Edited since."
            edit = {"kind": "update", "set": Fields(body=memory["body"]), "replaces": (id,)}
            events.append(Event(id=(id := event_id(at)), op=id, time=at, **edit, **common))
        for event in events:
            [(name, content)] = pack_files([event]).items()
            (path := root / ".mem" / "log" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)


class Bench:
    """A committed project of `count` memories, with its Markdown folder and a warm cache."""

    def __init__(self, scratch, seeds, queries, count, arguments):
        self.scratch, self.seeds, self.queries, self.count = scratch, seeds, queries, count
        self.with_model = not arguments.keyword_only
        self.times = 1 if count >= 50_000 else 3  # of what takes long
        self.memories = list(records(seeds, count))
        self.root = new_repository(scratch / f"ours{count}")
        write_log(self.root, self.memories, arguments.days)
        self.project = memreplay.open(self.root, warn=lambda message: None)
        assert self.project.replay().memories == count
        self.project.save("constraint", f"Never run `{hooks.BANNED}`", why="It wipes staging too.")
        self.project.save("constraint", hooks.STANDING, severity="high")
        self.settle()

    def settle(self):
        run(self.root, "git", "add", "-A")
        run(self.root, "git", "commit", "--allow-empty", "-qm", "Memories")
        cache_warmup.warm(str(self.root))

    def mem(self, *arguments):
        return measured(self.root, BIN / "mem", *arguments)

    def save(self, number, word):
        return self.project.save("note", f"{self.queries[number]} {word}", body=self.seeds[number]["body"])


def search(bench):
    project, peer = bench.project, Peer(bench.scratch / f"searched{bench.count}", bench.memories)
    rounds = [
        (peer.search(text)[1], seconds(lambda t=text: project.search(t)), seconds(lambda t=text: project.context(t)))
        for text in bench.queries[:100]
    ]
    theirs, ours, pack = map(statistics.median, zip(*rounds, strict=True))
    peer.close()
    yield "Warm keyword search", ratio(ours, theirs, "ctxmem")
    yield "Warm context pack", ratio(pack, ours, "our search")

    def save_and_search(number):
        saved = bench.save(number, f"zq{number}")
        assert saved.id in [hit.id for hit in project.search(f"{bench.queries[number]} zq{number}")]

    saving = statistics.median(seconds(lambda n=number: save_and_search(n)) for number in range(21))
    yield "A save and the next search", ratio(saving, ours, "our search")
    merges, switches = [], []
    for number in range(3):
        bench.settle()
        run(bench.root, "git", "switch", "-qc", f"side{number}")
        write_log(bench.root, list(records(bench.seeds, 91, f"side{number}-")), days=0.01)  # 91 saves and 10 edits
        bench.settle()
        run(bench.root, "git", "switch", "-q", "main")
        switches.append(seconds(lambda: project.search(bench.queries[0])))
        run(bench.root, "git", "merge", "-q", f"side{number}")
        merges.append(seconds(lambda: project.search(bench.queries[0])))
    yield "First read after a merge", ratio(statistics.median(merges), ours, "our search")
    yield "First read after a branch switch", ratio(statistics.median(switches), ours, "our search")
    project.replay()  # the merged events have no files in the folder yet


def shell(bench):
    with server(bench.root):
        cell = against_floor(bench.root, 15, lambda: run(bench.root, BIN / "mem", "search", bench.queries[0]))
    yield "`mem search` from a shell, beside a server", cell


def replay(bench):
    (peer := Peer(bench.scratch / f"synced{bench.count}", bench.memories, syncs=bench.times)).close()
    taken, peak = map(statistics.median, zip(*(bench.mem("replay") for _ in range(bench.times)), strict=True))
    yield "`mem replay`", f"{ratio(taken, peer.sync_seconds, '`ctxmem sync`')}; {peak / 1e6:,.0f} MB"


def check(bench):
    yield "`mem check`", cost(*bench.mem("check"))


def base(bench):
    for number in range(21):
        bench.save(number, f"qz{number}")
    bench.settle()
    yield "`mem check --base`, for 21 saves", cost(*bench.mem("check", "--base", "HEAD~1"))


def tidy(bench):
    yield "`mem tidy`", cost(*bench.mem("tidy"))


def idle(bench):
    """Only Linux has this file."""
    with server(bench.root) as ask:
        for number, text in enumerate(bench.queries[:30]):
            saved = {"type": "note", "title": f"{text} zz{number}"}
            for name, given in (
                ("get_context", {"task": text}),
                ("search_memory", {"query": text}),
                ("save_memory", saved),
            ):
                assert not ask("tools/call", {"name": name, "arguments": given}).get("isError")
            hooks.hook(bench.root, "UserPromptSubmit", prompt=text)
        time.sleep(5)
        if (file := Path(f"/proc/{ask.pid}/status")).exists():
            status = {line.split()[0]: line.split()[1:] for line in file.read_text().splitlines()}
            size, threads = int(status["VmRSS:"][0]) * 1024, status["Threads:"][0]
            yield "An idle server that has been used", f"{size / 1e6:,.0f} MB, {threads} threads"


def tools(bench):
    def until_tool_list():
        start = time.perf_counter()
        with server(bench.root):
            return time.perf_counter() - start

    importing = BIN / "python", "-c", "from fastmcp import FastMCP; import os; os._exit(0)"
    starts = [(until_tool_list(), seconds(lambda: run(bench.root, *importing))) for _ in range(7)]
    yield "`mem mcp` to its tool list", ratio(*map(statistics.median, zip(*starts, strict=True)), "importing fastmcp")


def cost(taken, peak):
    return f"{taken:.1f} s, {peak / 1e6:,.0f} MB"


# What yields rows, and the sizes that it runs at.
ROWS = {
    hooks.holds: [10_000],
    hooks.clone: [20_000],
    hooks.start: [50_000],
    hooks.calls: [10_000],
    hooks.prompts: [10_000],
    search: [2_000, 10_000, 100_000],
    shell: [10_000],
    replay: [10_000, 100_000],
    check: [10_000, 100_000],
    base: [10_000, 100_000],
    tidy: [100_000],
    idle: [5_000],
    tools: [10_000],
}


def growth(scratch, seeds, queries, count):
    """A row for a log as an import writes it."""
    root = new_repository(scratch / f"imported{count}")
    with (source := scratch / f"{count}.jsonl").open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(record) + "\n" for record in records(seeds, count))
    steps = [measured(root, BIN / "mem", "import", source), measured(root, BIN / "mem", "replay")]
    project = memreplay.open(root)
    assert project.count() == count
    warm = statistics.median(seconds(lambda t=text: project.search(t)) for text in queries[:30])
    return [f"{count:,}", *(cost(*step) for step in steps), f"{1000 * warm:.0f} ms"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--sizes", type=int, nargs="+", help="in place of each row's own")
    parser.add_argument("--rows", nargs="+", choices=[each.__name__ for each in ROWS], help="only these")
    parser.add_argument("--days", type=float, default=730, help="the age of the log; 0 puts it all in one folder")
    parser.add_argument("--keyword-only", action="store_true", help="skip the model")
    parser.add_argument("--growth", action="store_true", help="only import and replay, at each size")
    arguments = parser.parse_args()
    if arguments.folder:
        seeds = read_jsonl(arguments.folder / "memories.jsonl")
        queries = [query["query"] for query in read_jsonl(arguments.folder / "queries.jsonl")]
    else:
        seeds, queries = generated()
    with tempfile.TemporaryDirectory() as scratch:
        isolate(scratch)
        if arguments.growth:
            rows = [growth(Path(scratch), seeds, queries, count) for count in arguments.sizes or ROWS[search]]
            print_table(["Events", "`mem import`", "`mem replay`", "Warm search"], rows)
            return
        chosen = [each for each in ROWS if not arguments.rows or each.__name__ in arguments.rows]
        for count in arguments.sizes or sorted({count for each in chosen for count in ROWS[each]}):
            bench, rows = Bench(Path(scratch), seeds, queries, count, arguments), []
            for each in chosen:
                if arguments.sizes or count in ROWS[each]:
                    rows += each(bench)
                    bench.settle()
            print_table(["", f"{count:,} memories"], rows)


if __name__ == "__main__":
    main()
