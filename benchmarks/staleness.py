"""Save memories on one tree of a Python project, move to a later tree, and count those that are flagged.

    python benchmarks/staleness.py memories.jsonl earlier.tar.gz later.tar.gz [--saver PYTHON]

Each line of the file has the arguments of one save. Line numbers are left out of its citations. Before the move, each
function and class that a memory names is renamed in turn, which must flag it. Python's own parser finds those.
"""

import argparse
import ast
import json
import re
import sys
import tarfile
import tempfile
from pathlib import Path

from common import isolate, new_repository, read_jsonl, run

import memreplay

SAVE = "import json, sys, memreplay; p = memreplay.open('.'); [p.save(**m) for m in json.load(open(sys.argv[1]))]"
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def move_to(root, archive):
    run(root, "git", "rm", "-rq", "--ignore-unmatch", "--", ".", ":!.mem")
    with tarfile.open(archive) as tar:
        tar.extractall(root, filter="data")
    commit(root)


def commit(root):
    run(root, "git", "add", "-A")
    run(root, "git", "commit", "-qm", "Work")


def renames(root, memory):
    """Yield each name that the memory mentions and its files define, and whether renaming it there flags the memory."""
    sources = {
        path: path.read_text() for file in memory.files if (path := root / file).suffix == ".py" and path.is_file()
    }
    defined = {n.name for text in sources.values() for n in ast.walk(ast.parse(text)) if isinstance(n, DEFINITIONS)}
    for name in sorted(defined & set(re.findall(r"\w+", f"{memory.title} {memory.body}"))):
        for path, text in sources.items():
            path.write_text(re.sub(rf"\b(def|class) {name}\b", rf"\1 {name}_renamed", text))
        yield name, bool(memreplay.open(root).show(memory.id).stale)
    for path, text in sources.items():
        path.write_text(text)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("memories", "earlier", "later"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--saver", default=sys.executable, help="the Python of another release, to save with")
    options = parser.parse_args()
    records = read_jsonl(options.memories)
    for record in records:
        record["files"] = [re.sub(r":\d+(-\d+)?$", "", file) for file in record.get("files", [])]
    with tempfile.TemporaryDirectory() as scratch:
        isolate(scratch)
        root, saves = new_repository(Path(scratch, "project")), Path(scratch, "saves.json")
        move_to(root, options.earlier)
        saves.write_text(json.dumps(records))
        run(root, options.saver, "-c", SAVE, saves)
        commit(root)
        citing = [memory for memory in memreplay.open(root).memories(limit=0) if memory.files]
        tried = [(memory.key, name, flagged) for memory in citing for name, flagged in renames(root, memory)]
        move_to(root, options.later)
        project = memreplay.open(root)
        print(run(root, Path(sys.executable).with_name("mem"), "stale"))
        print(f"{len(citing)} cite files, and {sum(bool(memory.anchors) for memory in citing)} of those are watched.")
        print(f"{len(project.stale(every_edit=True))} had a file edited; {len(project.stale())} are flagged.")
        print(f"{sum(flagged for *_, flagged in tried)} of {len(tried)} renames were flagged.")
        for key, name, _ in (each for each in tried if not each[2]):
            print(f"  missed: {name} in {key}")


if __name__ == "__main__":
    main()
