"""Packs understand what people type."""

import pytest
from helpers import event, titles

SUBJECTS = ["Locale", "Font", "Mailer", "Metric", "Cookie", "Sitemap", "Avatar", "Coupon", "Export", "Tenant"]


@pytest.fixture
def filled(repo, project):
    """Enough memories that a shared word can be chance."""
    named = [f"{subject} {what} follow the handbook" for subject in SUBJECTS for what in "abcdef"]
    repo.write_events(*(event(n, "save", f"{n:010}", title=title) for n, title in enumerate(named, start=1)))
    project.save("decision", "Webhooks are retried with backoff", key="hook-retry", why="Partners go down")
    project.save("constraint", "No ORM here", files=["app/db/pool.py"])
    project.save("bug", "Decimal quantize raises on NaN", body="Seen with Python 3.11 and requests.")
    project.save("command", "uv run pytest", purpose="Run the tests")
    return project


TRACEBACK = """Traceback (most recent call last):
  File "/usr/lib/python3.11/site-packages/webhooks/mailer.py", line 3, in backoff
    webhooks.retried(backoff)
decimal.InvalidOperation: quantize NaN"""


TASKS = [
    ("wehbooks and thier backof", "Webhooks"),
    ("tidy pool.py", "No ORM"),
    ("look at @app/db/pool.py.", "No ORM"),
    ("is hook-retry still true?", "Webhooks"),
    ("add a webhook to the shipping screen", "Webhooks"),
    ("run the tests", "uv run"),
    (TRACEBACK, "Decimal"),
    ("we are on 3.11 now", None),
    ("ok wait, let me think about it", None),
    ("commit and push", None),
]


def test_a_task_draws_the_one_memory_that_it_is_about(filled):
    for task, expected in TASKS:
        drawn = [title[: len(expected or "")] for title in titles(filled.context(task).items)]
        assert drawn == [expected] * bool(expected), task


def test_a_sure_match_has_its_detail_and_a_plausible_one_its_title(filled):
    [sure] = filled.context("change the backoff of retried webhooks").items
    [plausible] = filled.context("add a webhook to the shipping screen").items
    assert (sure.detail, "Partners" in sure.text, plausible.detail, "Partners" in plausible.text) == (1, 1, 0, 0)
    assert filled.context(f"see {sure.id}").items[0].detail


def test_explain_says_what_was_left_out_and_why(repo, filled):
    said = repo.mem("context", "tell our partners about the Lisbon office, the canteen and parking", "--explain").out
    assert "Left out:" in said and "Webhooks are retried with backoff — too weak a match" in said


def test_a_long_memory_shows_the_part_that_matches_and_an_old_one_its_age(project):
    body = "Read it aloud. " * 100 + "Keep payloads compatible. " + "Sign the form. " * 100
    project.save("constraint", "Every change", body=body, created="2021-03-04")
    [item] = project.context("compatible payloads").items
    assert "Keep payloads compatible" in item.text and "from 2021-03" in item.text


def test_a_memory_from_an_unmerged_branch_says_so(repo, project):
    repo.git("switch", "-qc", "vouchers")
    project.save("summary", "Finished the voucher printer", scope="local")
    repo.commit()
    assert "unmerged" not in project.context("voucher printer").text
    repo.git("switch", "-q", "main")
    assert "from unmerged branch vouchers" in project.context("voucher printer").text
    repo.git("merge", "-q", "vouchers")
    assert "unmerged" not in project.context("voucher printer").text


def test_names_with_symbols_digits_and_odd_letters_are_words(project):
    found = {"C++": "C++ links", "c#": "C# stubs", ".NET": "ASP.NET bills", "oauth": "OAuth2 lasts"}
    found |= {"lodz": "Łódź prints", "soren": "Søren signs", "strasse": "Straße is wide"}
    for title in [*found.values(), "Net totals", "C is old"]:
        project.save("fact", title)
    assert {text: project.search(text)[0].title for text in found} == found


@pytest.mark.parametrize(
    "task", ["Deflaterにbrotliを追加して", "¿por qué falla la subida de archivos con el Deflater?"]
)
def test_a_name_is_found_in_a_request_in_another_language(repo, project, task):
    repo.write_events(*(event(n, "save", f"{n:010}", title=f"Other subject w{n}") for n in range(1, 80)))
    project.save("decision", "Deflater offers only gzip")
    assert titles(project.context(task).items) == ["Deflater offers only gzip"]


def test_routine_words_bring_only_a_title_that_has_them_all_in_a_row(project):
    project.save("constraint", "Never rebase before merging")
    assert titles(project.context("rebase before merging").items) == ["Never rebase before merging"]
    assert project.context("rebase and merge").items == project.context("rebase").items == []
