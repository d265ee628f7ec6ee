"""Which memories seem to contradict each other, and how a pack says so."""

from datetime import UTC, datetime

import pytest

from memreplay import Memory, Source
from memreplay.text.similarity import contradict, contradictions


def rule(title, type="constraint", **fields):
    now = datetime.now(UTC)
    known = {"scope": "project", "created": now, "updated": now, "version": "", "source": Source("manual")}
    return Memory(id=title, type=type, title=title, **known, **fields)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Always rebase", "Never rebase"),
        ("Always rebase before merging", "Don't rebase before merging."),
        ("The API is thread-safe", "The API isn't thread-safe"),
        ("The request timeout is 30 seconds", "The request timeout is 60 seconds"),
        ("Use Node 18", "Use Node 20"),
        ("Set the pool size to 10", "Set the pool size to 20"),
        ("Use Python 3.11", "Use Python 3.12"),
    ],
)
def test_opposites_contradict(one, other):
    assert contradict(rule(one), rule(other)) and contradict(rule(other), rule(one))
    assert len(contradictions([rule(one), rule("Write the docs"), rule(other)])) == 1


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Never rebase", "Do not rebase"),
        ("Never push to main", "Never push to release"),
        ("Never force-push to main", "Force-push to your own branch"),
        ("Use mocks", "Never use mocks in integration tests"),
        ("Never deploy without tests", "Always deploy with tests"),
        ("Core never imports plugins", "Plugins import core"),
        ("Use pnpm, not npm", "Never use npm"),
        ("Use pnpm, not npm", "Use pnpm"),
        ("The stubs folder is checked by mypy and pyright, not run by pytest", "Use pytest"),
        ("Store money as cents, not floats", "Use floats for ratios"),
        ("Use Redis for jobs", "Use Redis for sessions"),
        ("Scenario 18 boots its own server", "Scenario 19 boots its own server"),
        ("Tests: never use the network", "Tests: use the network stub from conftest"),
        ("Rule 1", "Rule 2"),
        ("Use queue 1", "Use queue 2"),
        ("Rounding changed at the end of 2024", "Rounding changed at the end of 2025"),
        ("Refunds link to 12", "Refunds link to 13"),
        ("Open port 80", "Open port 443"),
        ("The API serves version 1", "The API serves version 2"),
        ("Never run `git branch -D`", "Run `git branch -d`"),
        ("Commit with --no-verify", "Commit and verify"),
    ],
)
def test_what_can_both_hold_does_not(one, other):
    assert not contradict(rule(one), rule(other)) and not contradict(rule(other), rule(one))


def test_files_status_and_type_count():
    assert not contradict(rule("Use tabs", files=["go"]), rule("Never use tabs", files=["py"]))
    assert contradict(rule("Use tabs", files=["go"]), rule("Never use tabs", files=["go/a.go:3"]))
    assert contradict(rule("Use Redis"), rule("Use Redis", "decision", status="rejected"))
    assert not contradict(rule("Never use Redis"), rule("Use Redis", "decision", status="rejected"))
    assert not contradict(rule("Never use Redis"), rule("Use Redis", "failed_attempt"))


def test_a_pack_says_which_rival_is_newer_at_any_budget_that_holds_both(project):
    old = project.save("constraint", "Always rebase before merging", severity="high").id
    project.save("constraint", "Never rebase before merging", severity="high")
    new = project.memories()[0].id
    assert f"Seems to contradict [{new}] (Never rebase before merging), which is newer." in project.context().text
    for budget in range(100, 160, 10):
        pack = project.context(budget=budget)
        assert pack.tokens <= budget and (len(pack.items) == 2) == ("Seems to contradict" in pack.text)
    project.update(old, pinned=True)
    assert "is older, but was edited since" in project.context().text


def test_a_list_of_titles_marks_opposites_and_no_series_of_numbers(project):
    for title in ("A spare shard is 1", "A spare shard is 2", "Always squash commits", "Never squash commits"):
        project.save("fact", title)
    [marked] = [item for item in project.index().items if "Seems to contradict" in item.text]
    assert "squash" in marked.title
