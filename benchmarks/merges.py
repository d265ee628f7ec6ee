"""Three clones save, edit, purge, revert, merge, rebase, squash and cherry-pick at random, with no merge driver.

    python benchmarks/merges.py --merges 1000 --seed 1

It fails on any git conflict, on an event that is lost other than by a purge or a revert, and
unless all clones end with one digest. The seed fixes every choice of action; event ids and times are real.
"""

import argparse
import json
import os
import random
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import memreplay

NAMES = ("ana", "ben", "chi")
BRANCHES = ("main", "topic")
WEIGHTS = {"save": 5, "edit": 5, "switch": 2, "merge": 6, "rebase": 1, "squash": 1, "cherry-pick": 1}
WEIGHTS |= {"purge": 1, "revert": 1}
# Most of each note, so that git would take a removed file and a new one for a rename.
RUNBOOK = " ".join(f"Step {number}: check queue {number * 7}, then restart its worker." for number in range(12))


class Clone:
    def __init__(self, path: Path, chance: random.Random) -> None:
        self.path = path
        self.chance = chance
        self.project = memreplay.open(path)
        self.written: dict[str, str] = {}  # the memory of each event
        self.purged: set[str] = set()
        self.reverted: set[str] = set()

    def git(self, *arguments: str) -> str:
        return git(self.path, *arguments)

    def save(self) -> bool:
        """Keys and titles come from small sets, so that clones often save the same thing, or different things."""
        number = self.chance.randrange(200)
        if self.chance.random() < 0.3:
            self.project.save("decision", f"Choice {self.chance.randrange(3)}", key=f"key-{number % 20}")
        else:
            self.project.save("note", f"Note {number:03}", body=RUNBOOK, todos=[] if number % 4 else [f"Todo {number}"])
        return self.commit()

    def edit(self) -> bool:
        """Recent memories are picked, so that clones often edit the same one."""
        if not (ids := [entry.memory for entry in self.project.log(limit=30) if entry.kind == "save"]):
            return False
        id = self.chance.choice(ids)
        word = f"word{self.chance.randrange(1000)}"
        if (state := self.project.get(id).state) == "purged":
            return False
        if state != "live":
            self.project.restore(id)
        elif self.chance.random() < 0.1:
            self.project.delete(id)
        else:
            self.project.update(id, **self.chance.choice([{"why": word}, {"topic": word}, {"tags": [word]}]))
        return self.commit()

    def purge(self) -> bool:
        """The oldest notes are picked, so that clones often purge the same one before they meet."""
        if not (oldest := self.project.memories(types=["note"], limit=0)[-2:]):
            return False
        id = self.chance.choice(oldest).id
        self.purged.add(id)
        self.project.purge(id)
        return self.commit("Purge")

    def revert(self) -> bool:
        """Take back one of the oldest saves or edits that are still here, which other clones often do too."""
        added = self.git("log", "--reverse", "--no-renames", "--grep=^Work", "--format=%x00%H", "--name-only")
        commits = [entry.split() for entry in added.split("\0")[1:]]
        whole = [each for each in commits if each[1:] and all((self.path / file).exists() for file in each[1:])]
        if not whole:
            return False
        commit, *files = self.chance.choice(whole[:2])
        self.reverted.update(events_in(self.path / file for file in files))
        self.git("revert", "--no-edit", commit)
        return True

    def commit(self, message: str = "Work") -> bool:
        self.written |= events_in(Path(self.project.store.places.written_log).rglob("*.jsonl"))
        self.git("add", "-A")
        if changed := bool(self.git("diff", "--cached", "--name-only")):
            self.git("commit", "-qm", message)
        return changed

    def take(self, how: str, source: Path, branch: str) -> bool:
        """Bring in another branch's work. Say whether it had any that this one lacks."""
        self.git("fetch", "-q", "--no-tags", str(source), f"+{branch}:refs/incoming")
        new = self.git("rev-list", "--no-merges", "-10", "HEAD..refs/incoming").split()
        if not new:
            return False
        if how == "merge":
            self.git("merge", "-q", "--no-ff", "--no-edit", "refs/incoming")
        elif how == "rebase":
            self.git("rebase", "-q", "refs/incoming")
        elif how == "squash":
            self.git("merge", "-q", "--squash", "refs/incoming")
            return self.commit("Squash")
        else:
            self.git("cherry-pick", "--keep-redundant-commits", self.chance.choice(new))
        return True


def events_in(files: Iterable[Path]) -> dict[str, str]:
    events = (json.loads(line) for file in files for line in file.read_bytes().splitlines())
    return {event["id"]: event["memory"] for event in events}


def git(folder: Path, *arguments: str) -> str:
    """A conflict makes git fail, and so the run."""
    done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, encoding="utf-8")
    if done.returncode:
        raise RuntimeError(f"git {' '.join(arguments)} failed in {folder}:\n{done.stdout}{done.stderr}")
    return done.stdout.strip()


def make_clones(folder: Path, chance: random.Random) -> list[Clone]:
    for name in NAMES:
        path = folder / name
        git(folder, "init", "-q", "--initial-branch=main", name)
        for setting, value in (("user.name", name), ("user.email", f"{name}@example.com"), ("gc.auto", "0")):
            git(path, "config", setting, value)
        if name == NAMES[0]:
            memreplay.init(path)
            git(path, "add", "-A")
            git(path, "commit", "-qm", "Start")
        else:
            git(path, "pull", "-q", str(folder / NAMES[0]), "main")
        git(path, "branch", "topic")
    return [Clone(folder / name, chance) for name in NAMES]


def run(folder: Path, merges: int, seed: int) -> dict:
    """Act until there have been `merges` merges, then merge everything everywhere and return what each clone has."""
    chance = random.Random(seed)
    clones = make_clones(folder, chance)
    done: Counter[str] = Counter()
    while done["merge"] < merges:
        clone = chance.choice(clones)
        [action] = chance.choices(list(WEIGHTS), list(WEIGHTS.values()))
        if action == "switch":
            clone.git("switch", "-q", chance.choice(BRANCHES))
        elif action in ("save", "edit", "purge", "revert"):
            done[action] += getattr(clone, action)()
        else:
            done[action] += clone.take(action, chance.choice(clones).path, chance.choice(BRANCHES))

    for clone in clones:
        clone.git("switch", "-q", "main")
    for clone in clones:
        for source in clones:
            for branch in BRANCHES:
                clone.git("pull", "-q", "--no-rebase", "--no-edit", str(source.path), branch)
    written = {event: memory for clone in clones for event, memory in clone.written.items()}
    purged, reverted = set().union(*(c.purged for c in clones)), set().union(*(c.reverted for c in clones))
    due = {event for event, memory in written.items() if memory not in purged and event not in reverted}
    held = [events_in((clone.path / ".mem/log").rglob("*.jsonl")) for clone in clones]
    replays = [clone.project.replay() for clone in clones]
    return {
        "actions": dict(done),
        "events_written": len(written),
        "events_lost": len({event for events in held for event in due - events.keys()}),
        "events_in_each_clone": [replay.events for replay in replays],
        "disputed_fields": replays[0].conflicts,
        "bad_lines": sum(replay.problems for replay in replays),
        "digests": sorted({replay.digest for replay in replays}),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--merges", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        # The user's own git settings and memories stay out of it.
        os.environ.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1", MEM_HOME=os.path.join(folder, "home"))
        result = run(Path(folder), arguments.merges, arguments.seed)
    print(json.dumps(result, indent=2))
    complete = not result["events_lost"]
    return 0 if complete and len(result["digests"]) == 1 and not result["bad_lines"] else 1


if __name__ == "__main__":
    raise SystemExit(main())
