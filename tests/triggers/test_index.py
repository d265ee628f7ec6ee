"""The hooks' index comes from the logs alone, and says the same however it was reached."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import Mock

from agent import Agent, settle
from helpers import event

from memreplay.store import places
from memreplay.triggers import build_index, index


def banned(repo):
    found = index.current(places.find(repo.path))
    return sorted(phrase.text for phrase in found.phrases(f"t{number}" for number in range(20)))


def test_each_change_to_the_log_reaches_it_as_a_fresh_build_would_have_it(repo, project):
    ids = [project.save("constraint", f"Never run `t{number}`").id for number in range(4)]
    repo.commit()
    changes = [
        (lambda: project.update(ids[0], title="Never run `t10`"), ["t1", "t10", "t2", "t3"]),
        (lambda: project.delete(ids[1]), ["t10", "t2", "t3"]),
        (lambda: project.save("fact", "It is safe now", supersedes=[ids[2]]), ["t10", "t3"]),
        (lambda: repo.git("clean", "-fd"), ["t0", "t1", "t2", "t3"]),
        (lambda: project.purge(ids[3]), ["t0", "t1", "t2"]),
    ]
    for change, expected in changes:
        banned(repo)
        change()
        assert banned(repo) == expected
        Path(index.file(places.find(repo.path))).unlink(missing_ok=True)
        assert banned(repo) == expected


def test_a_purge_takes_the_text_out_of_it(repo, project):
    id = project.save("constraint", "Never run `t1`", why="swordfishpie").id
    assert Agent(repo).held("t1")
    project.purge(id)
    assert not any(b"swordfishpie" in file.read_bytes() for file in repo.path.rglob("*") if file.is_file())


def test_memories_that_supersede_each_other_hold_until_the_cycle_ends(repo):
    saves = [event(number, "save", name, title=f"Never run `t{number}`") for number, name in ((1, "a"), (2, "b"))]
    repo.write_events(*saves, event(3, "update", "a", superseded_by="b" * 10))
    assert banned(repo) == ["t2"]
    closing = repo.write_events(event(4, "update", "b", superseded_by="a" * 10))
    assert banned(repo) == ["t1", "t2"]
    closing.unlink()
    assert banned(repo) == ["t2"]


def test_a_large_new_clone_has_its_bans_and_rules_before_the_rest(repo, monkeypatch):
    monkeypatch.setattr(build_index, "_IN_A_HURRY", 2)
    repo.write_events(
        event(1, "save", "a", title="Never run `t1`"),
        event(2, "save", "b", title="Later", files=["a.py"]),
        event(3, "save", "c", title="Pinned by an edit"),
        event(4, "update", "c", pinned=True),
    )
    found = places.find(repo.path)
    hurried = index.current(found)
    assert (hurried.is_whole, banned(repo), hurried.covering("a.py")) == (False, ["t1"], [])
    assert ["Pinned by an edit" in entry.line for entry in hurried.standing()] == [True]
    assert build_index.build(found).is_whole and index.current(found).covering("a.py")


def test_a_large_new_clone_has_the_rules_of_files_if_there_is_time_for_all(repo, project, monkeypatch):
    rule = project.save("constraint", "It is frozen").id
    project.update(rule, files=["a.py"])
    project.save("fact", "It is long", files=["a.py"])
    project.save("constraint", "Never run `t1`")
    for most, expected in ((2, [rule]), (1, [])):
        monkeypatch.setattr(build_index, "_IN_A_HURRY", most)
        Path(index.file(found := places.find(repo.path))).unlink(missing_ok=True)
        assert ([id for id, *_ in index.current(found).covering("a.py")], banned(repo)) == (expected, ["t1"])


def test_a_damaged_one_or_one_of_another_version_is_made_again(repo, project, monkeypatch):
    project.save("constraint", "Never run `t1`")
    banned(repo)
    file = Path(index.file(places.find(repo.path)))
    header, lines, known = (whole := file.read_bytes()).partition(whole[whole.index(b"\n") + 1 : whole.rindex(b"\n")])
    for damaged in (b"", header + b":t1", header + bytes(len(lines)) + known, whole.replace(b'"t1",', b'"t2",')):
        file.write_bytes(damaged)
        assert banned(repo) == ["t1"]
    assert index.load(places.find(repo.path))
    monkeypatch.setattr(index, "DERIVED", index.DERIVED + 1)
    assert not index.load(places.find(repo.path)) and banned(repo) == ["t1"]


def test_after_a_save_only_its_folder_is_listed_and_after_a_commit_an_edit_in_place_is_seen(repo, project):
    written = repo.write_events(event(1, "save", "a", title="Never run `t1`"))
    old = repo.write(".mem/log/2001-01/old.jsonl", written.read_text())
    written.unlink()
    settle(repo)
    assert banned(repo) == ["t1"]
    old.write_text(old.read_text().replace("`t1`", "`t0`"))
    project.save("constraint", "Never run `t2`")
    assert banned(repo) == ["t1", "t2"]
    repo.commit()
    assert banned(repo) == ["t0", "t2"]


def test_hooks_that_come_together_build_it_once(repo, project, monkeypatch):
    project.save("constraint", "Never run `t1`")
    settle(repo)
    monkeypatch.setattr(build_index, "build", build := Mock(wraps=build_index.build))
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(banned, [repo] * 6)) == [["t1"]] * 6
    assert build.call_count == 1
