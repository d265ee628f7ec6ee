"""Recall at 10, on folders that each hold memories.jsonl and queries.jsonl.

A memory has key, title, body and files. A query has query, files, and `relevant`, a list of keys. If it also has `own`,
the memories that were written for it, only those `created` before it count.
"""

import argparse
import statistics
import tempfile
from pathlib import Path

from common import BIN, Peer, isolate, new_repository, print_table, read_jsonl, run

import memreplay

FIRST = 10
DEEPER = 200  # results to take the first from, where the newer ones do not count


def recall(queries, created, find):
    """The mean share of a query's relevant memories that are among the first."""
    shares = []
    for query in queries:
        if "own" in query:
            found = [key for key in find(query, DEEPER) if created[key] < query["created"]][:FIRST]
        else:
            found = find(query, FIRST)
        shares.append(len(set(found).intersection(query["relevant"])) / len(query["relevant"]))
    return statistics.mean(shares)


def searching(project, with_files, **options):
    def find(query, limit):
        files = query["files"] if with_files else []
        return [hit.key for hit in project.search(query["query"], files=files, limit=limit, **options)]

    return find


def asking(peer, with_files):
    return lambda query, limit: peer.search(" ".join([query["query"], *(query["files"] if with_files else [])]), limit)[
        0
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--keyword-only", action="store_true", help="skip the model")
    parser.add_argument("--rerank", action="store_true", help="also measure reranking; needs the `rerank` extra")
    parser.add_argument("--every", type=int, default=1, help="use every Nth query")
    arguments = parser.parse_args()
    modes = ["keyword"] if arguments.keyword_only else ["keyword", "hybrid"]
    rows = []
    for folder in arguments.folders:
        memories, queries = (
            read_jsonl(folder / "memories.jsonl"),
            read_jsonl(folder / "queries.jsonl")[:: arguments.every],
        )
        created = {memory["key"]: memory.get("created") for memory in memories}
        with tempfile.TemporaryDirectory() as scratch:
            isolate(scratch)
            root = new_repository(Path(scratch, "ours"))
            run(root, BIN / "mem", "import", (folder / "memories.jsonl").absolute())
            project = memreplay.open(root, warn=fail)
            if "hybrid" in modes:
                project.embed(rerank=arguments.rerank)
            peer = Peer(Path(scratch, "peer"), memories)
            for files in [False, True] if any(query["files"] for query in queries) else [False]:
                finders = [asking(peer, files), *(searching(project, files, mode=mode) for mode in modes)]
                if arguments.rerank:
                    finders.append(searching(project, files, mode=modes[-1], rerank=True))
                name = f"{folder.name}, with the query's files" if files else folder.name
                rows.append([name, len(queries), *(f"{recall(queries, created, find):.3f}" for find in finders)])
            peer.close()
    print_table(["Recall at 10", "Queries", "ctxmem", *modes, *(["reranked"] if arguments.rerank else [])], rows)


def fail(warning):
    raise SystemExit(f"The run is not what it claims to be: {warning}")


if __name__ == "__main__":
    main()
