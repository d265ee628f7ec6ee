"""Catching up with a changed log gives what a replay gives, and redoes only what the change touches."""

import os
import random

from helpers import Repo, event, in_memory

import memreplay


def link(number, memory, successor, replaces=()):
    kind = "update" if replaces else "save"
    return event(number, kind, f"{memory:010}", replaces, superseded_by=successor and f"{successor:010}")


def folds(project):
    """How many times the cache has folded a memory, since it was last replayed."""
    return project.store.read(lambda db: db.manifest.next_doc)


def test_an_edit_to_a_chain_of_superseded_memories_folds_one(repo, project):
    repo.write_events(*(link(n, n, n + 1) for n in range(1, 300)), link(300, 300, None))
    assert folds(project) == 300
    project.update("0000000001", why="Edited")
    assert folds(project) == 301


def test_a_file_that_is_written_again_as_it_was_is_not_folded_again(repo, project):
    file = repo.write_events(link(1, 1, None))
    assert folds(project) == 1
    os.utime(file, (1e9, 1e9))
    assert folds(project) == 1
    repo.write_events(link(1, 1, 2))
    assert folds(project) == 2


def test_cycles_form_and_break_as_in_a_replay(repo, log_alone):
    project, chance = in_memory(repo.path), random.Random(3)
    repo.write_events(*(link(n, n, n % 6 + 1) for n in range(1, 7)))
    files, disputed = [], set()
    for number in range(10, 50, 2):
        project.count()
        if files and chance.random() < 0.3:
            files.pop(chance.randrange(len(files))).unlink()
        else:
            edits = [
                link(n, chance.randint(1, 6), chance.randint(0, 6) or None, range(n)) for n in (number, number + 1)
            ]
            files.append(repo.write_events(*edits))
        caught_up = project.memories(limit=0, state="all")
        project.replay()
        assert caught_up == project.memories(limit=0, state="all")
        disputed.add(sum(bool(memory.disputed) for memory in caught_up))
    assert len(disputed) > 2


def test_a_committed_edit_of_an_old_log_file_is_noticed(repo, project):
    old = repo.write_events(event(1, "save", "a", title="The phrase is swordfish"))
    os.utime(old, (1, 1))
    for number in range(2, 110):
        repo.write_events(event(number, "save", "b"))
    repo.commit()
    assert project.search("swordfish")
    old.write_text(old.read_text().replace("swordfish", "removed"))
    repo.commit()
    assert project.search("swordfish") == []


def test_a_project_in_a_folder_named_like_sql_keeps_its_cache(tmp_path):
    project = memreplay.init(Repo.create(tmp_path / "it's IN $ids {where}").path)
    project.save("note", "Heron")
    assert (project.count(), project.store.cache.path.exists()) == (1, True)
