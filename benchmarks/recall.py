"""Recall at 10 and the quality of packs, on folders that each hold memories.jsonl and queries.jsonl.

A memory has key, title, body and files. A query has query, files, and `relevant`, a list of keys.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from common import BIN, Peer, isolate, new_repository, print_table, read_jsonl, run

import memreplay


def recall(queries, find):
    """The mean share of a query's relevant memories that are found, and the median milliseconds."""
    shares, times = [], []
    for query in queries:
        start = time.perf_counter()
        found = set(find(query))
        times.append(time.perf_counter() - start)
        shares.append(len(found.intersection(query["relevant"])) / len(query["relevant"]))
    return statistics.mean(shares), 1000 * statistics.median(times)


def searching(project, with_files, **options):
    return lambda q: [hit.key for hit in project.search(q["query"], files=q["files"] if with_files else [], **options)]


def pack_row(project, mode, queries, unrelated):
    ids = dict(project.query("SELECT key, id FROM memories").rows)

    def holds(query):
        pack = project.context(query["query"], files=query["files"], budget=1500, mode=mode)
        return any(ids[key] == item.id for key in query["relevant"] for item in pack.items)

    noise = [statistics.mean(bool(project.context(p, mode=mode).items) for p in each) for each in unrelated if each]
    return [f"{share:.1%}" for share in [statistics.mean(map(holds, queries)), *noise]]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--keyword-only", action="store_true", help="skip the model")
    parser.add_argument("--rerank", action="store_true", help="also measure reranking; needs the `rerank` extra")
    parser.add_argument("--every", type=int, default=1, help="use every Nth query")
    arguments = parser.parse_args()
    modes = ["keyword"] if arguments.keyword_only else ["keyword", "hybrid"]
    sets = {folder: read_jsonl(folder / "queries.jsonl")[:: arguments.every] for folder in arguments.folders}
    everyday = Path(__file__).with_name("unrelated_prompts.txt").read_text(encoding="utf-8").splitlines()
    recalls, packs = [], []
    for folder, queries in sets.items():
        with tempfile.TemporaryDirectory() as scratch:
            isolate(scratch)
            root = new_repository(Path(scratch, "ours"))
            run(root, BIN / "mem", "import", (folder / "memories.jsonl").absolute())
            project = memreplay.open(root, warn=fail)
            if "hybrid" in modes:
                project.embed()
            if arguments.rerank:
                run(
                    root,
                    BIN / "python",
                    "-c",
                    f"from memreplay import models; models.reranker({project.config.rerank_model!r}, fetch=True)",
                )
            peer = Peer(Path(scratch, "peer"), read_jsonl(folder / "memories.jsonl"))
            for files in [False, True] if any(query["files"] for query in queries) else [False]:
                finders = [lambda q, p=peer, f=files: p.search(" ".join([q["query"], *q["files"] * f]))[0]]
                finders += [searching(project, files, mode=mode) for mode in modes]
                finders += [searching(project, files, mode=modes[-1], rerank=True)] * arguments.rerank
                cells = ["{:.3f} ({:.0f} ms)".format(*recall(queries, find)) for find in finders]
                recalls.append([folder.name + ", with the query's files" * files, len(queries), *cells])
            peer.close()
            foreign = [query["query"] for other, its in sets.items() if other != folder for query in its[::3]]
            packs += [
                [folder.name, mode, *pack_row(project, mode, queries[::3], [everyday, foreign])] for mode in modes
            ]
    print_table(["Recall at 10", "Queries", "ctxmem", *modes, *["reranked"] * arguments.rerank], recalls)
    noise = ["An everyday prompt gets something", *["Another set's query gets something"] * (len(sets) > 1)]
    print_table(["Packs of 1,500 tokens", "Mode", "Holds a relevant memory", *noise], packs)


def fail(warning):
    raise SystemExit(f"The run is not what it claims to be: {warning}")


if __name__ == "__main__":
    main()
