import re
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
from dashboard_helpers import DISPUTED, SCREENS, serving, write_conflict
from helpers import Repo, event, fake_key, titles
from hypothesis import given
from hypothesis import strategies as st

import memreplay
from cli.dashboard.diffs import diff, marked, merged
from memreplay.hooks.capture import record_runs
from memreplay.reading.resume import overview
from memreplay.store import registry


@pytest.fixture
def client(repo):
    with serving(repo.path) as client:
        yield client


def test_every_screen_of_an_empty_project_says_what_to_do(client):
    for screen in SCREENS:
        reply = client.get(screen)
        assert (reply.status, 'class="empty"' in reply.html) == (200, screen != "new"), screen


def test_an_address_that_cannot_be_used_gives_its_screen_with_the_reason(client, project):
    project.save("fact", "Listed without the filter", pinned=True)
    for screen in ("memories?q=kept&file", "pack?task=kept&files", "pack/hooks?command=kept&file"):
        reply = client.get(f"{screen}=../outside")
        form = reply.html.partition('<form class="filters"')[2].partition("</form>")[0]
        assert reply.status == 400 and "Listed without" not in reply.text
        assert "kept" in form and 'value="../outside"' in form and "not a path in the project" in form
    others = "memories?op=zz deleted?type=zz questions?status=zz timeline?op=zz sessions?id=zz review/tidy?kind=zz"
    for address in (*others.split(), "notes?page=zz", "new?supersedes=zz"):
        reply = client.get(address)
        assert reply.status in (400, 404) and reply.html.count('class="fault"') == 1, address
        assert "Pack preview" in reply.text
    assert client.get("memories/zz/merge?other=zz").status == 404


def test_the_overview_counts_live_memories_and_each_days_events(repo, project):
    then = datetime.now(UTC) - timedelta(days=3)
    repo.open(caller=memreplay.Caller("mcp")).save("decision", "By an agent", created=then)
    project.save("decision", "Too old to chart", created=then - timedelta(days=200))
    project.delete(project.save("fact", "Gone", created=then).id)
    found = overview(project.store)
    assert {type: count for type, count in found.counts.items() if count} == {"decision": 2}
    assert len(found.activity) == 90
    assert [(day.by_agents, day.by_people) for day in found.activity if day.events] == [(1, 1), (0, 1)]
    assert next(day.date for day in found.activity if day.events) == then.astimezone().date()


def test_stale_memories_and_captures_are_reviewed_with_one_click_each(client, repo, project):
    repo.write("pool.py", "size = 10\n")
    project.save("fact", "Ten connections", files=["pool.py:1"])
    repo.commit()
    repo.write("pool.py", "size = 20\n")
    repo.commit("Grow the pool")
    repo.open(caller=memreplay.Caller("hook")).save("command", "make test", scope="local")
    project.save("note", "Private on purpose", scope="local")
    assert "1 stale memory" in client.get("").text and "1 unshared capture" in client.get("").text
    text = client.get("review").text + client.get("review?kind=capture").text
    assert "Grow the pool" in text and "make test" in text and "Private on purpose" not in text
    assert "Nothing to review" in client.press(client.press(client.get("review"), "Still true"), "Share").text
    assert titles(project.memories(scope="project", types=["command"])) == ["make test"]


def test_a_renamed_folder_is_followed_for_one_finding_or_for_many(client, repo, project):
    repo.write("old/pool.py", "size = 10\n")
    one, *others = (project.save("fact", title, files=["old"]).id for title in ("Pools", "Sizes", "Limits"))
    repo.commit()
    repo.git("mv", "old", "new")
    page = client.get("review/tidy").html
    assert f"memories/{one}/confirm" in page and all(f'form="many" name="saw-{id}"' in page for id in others)
    client.post(f"memories/{one}/confirm")
    dead = project.save("fact", "Beyond confirming", files=["gone.py"]).id
    form = {"do": "confirm"} | {f"saw-{id}": version for id, version in project.versions(dead, *others).items()}
    assert "2 memories changed" in client.press(client.post("many", form), "Yes, all 2").text
    assert sorted(memory.files for memory in project.memories()) == [["gone.py"], ["new"], ["new"], ["new"]]


def test_the_preview_follows_a_file_that_was_renamed_since_the_last_session(client, repo, project):
    repo.write("old.py", "size = 10\n")
    project.save("fact", "Ten connections", files=["old.py"])
    repo.commit()
    repo.git("mv", "old.py", "new.py")
    assert "Ten connections" in client.get("pack/hooks?file=new.py").text.partition("On reading the file")[2]


def test_an_undo_names_only_the_first_few_that_it_left(client, repo, project):
    repo.write_events(*(event(n, "save", str(n), title=f"Note {n}") for n in range(1, 9)))
    ids = [memory.id for memory in project.memories()]
    op = project.update_many(*ids, topic="first")[0].op
    project.update_many(*ids, topic="second")
    reply = client.get(client.post("undo", {"op": op}).headers["location"])
    assert reply.text.count("was changed since") == 5 and "And 3 more" in reply.text


def test_a_rule_stays_when_merged_with_a_newer_remark(client, project):
    rule = project.save("constraint", "Jobs run on the BullMQ queue").id
    remark = project.save("fact", "The jobs all run on a BullMQ queue").id
    assert f"memories/{rule}/merge?other={remark}" in client.get("review/tidy").html


def test_a_conflict_that_gained_a_side_since_the_page_loaded_is_not_settled(client, repo, project):
    write_conflict(repo)
    page = client.get("review")
    repo.write_events(event(4, "update", "a", replaces=[1], body="A week"))
    page = client.press(page, "Keep this", keep=page.hidden()["seen"].split()[0])
    assert "Nothing was done" in page.text and len(project.conflicts()[0].sides) == 3
    page = client.press(page, "Keep this", keep=page.hidden()["seen"].split()[-1])
    assert "Nothing to review" in page.text and project.get(DISPUTED).body == "14 days"
    assert "Conflict 1" in client.press(page, "Undo").text


def test_memories_that_supersede_each_other_are_settled_by_keeping_one(client, repo, project):
    repo.write_events(
        event(1, "save", "a", title="First", superseded_by="b" * 10),
        event(2, "save", "b", title="Second", superseded_by="a" * 10),
    )
    page = client.get(f"memories/{DISPUTED}")
    assert "supersede each other" in page.text
    client.post(f"memories/{DISPUTED}/settle", page.hidden() | {"keep": page.hidden()["seen"]})
    assert titles(project.memories()) == ["First"]


def test_each_filter_narrows_the_list_and_the_search(client, project):
    project.save("fact", "Queue other")
    project.save("decision", "Queue wanted", topic="jobs", tags=["db"], scope="local", status="open", files=["a.py"])
    for filter in ("type=decision", "topic=jobs", "tag=db", "scope=local", "status=open", "file=a.py"):
        for words in ("", "queue"):
            text = client.get(f"memories?{filter}&q={words}").text
            assert "Queue wanted" in text and "Queue other" not in text, filter


@pytest.mark.parametrize("words", ["", "entry"])
def test_pages_hold_every_memory_once(client, repo, words):
    repo.write_events(*(event(n, "save", f"{n:010}", title=f"Entry #{n}#") for n in range(1, 61)))
    first, second = (client.get(f"memories?q={words}&page={page}").html for page in (1, 2))
    assert [(first + second).count(f"#{n}#</a>") for n in range(1, 61)] == [1] * 60
    assert ('rel="next"' in first, 'rel="next"' in second) == (True, False)


def test_a_memory_shows_its_markdown_source_files_backlinks_and_diffs(client, project):
    id = project.save("decision", "Retry", body="Try **three** times", files=["src/jobs/**"]).id
    project.update(id, body="Try **five** times")
    project.save("note", "The runbook", links=[id])
    page = client.get(f"memories/{id}")
    assert "<strong>five</strong>" in page.html and "<del>three</del><ins>five</ins>" in page.html
    assert all(words in page.text for words in ("src/jobs/**", "Linked from The runbook", "AuthorDev", "Branchmain"))


def test_a_memory_is_superseded_by_an_existing_one_or_by_a_new_one(client, project):
    first, second = (project.save("fact", title, scope="local").id for title in ("First", "Second"))
    client.post(f"memories/{first}/supersede", {"by": second})
    page = client.get(f"new?supersedes={second}")
    client.press(page, "Save", title="Third")
    page = client.press(page, "Save", title="From another tab")
    assert "It will supersede Third" in page.text and titles(project.memories(scope="local")) == ["Third"]
    client.press(page, "Save", title="From another tab")
    assert titles(project.memories(scope="local")) == ["From another tab"]
    assert "First" in client.get("deleted?state=superseded").text


def test_a_replacement_does_not_inherit_what_its_form_cleared(client, project):
    old = project.save("constraint", "No pip", pinned=True, files=["a.py"], triggers=["pip install"]).id
    cleared = {"type": "constraint", "title": "Use uv", "pinned": "no", "files": "", "triggers": ""}
    client.press(client.get(f"new?supersedes={old}"), "Save", **cleared)
    assert [(each.title, each.pinned, each.files, each.triggers) for each in project.memories()] == [
        ("Use uv", False, [], [])
    ]


def test_a_refused_form_comes_back_with_the_text(client):
    reply = client.post("new", {"type": "fact", "title": "My words", "body": "x" * 5000})
    assert reply.status == 400
    assert "the limit is 4,000" in reply.text and "x" * 5000 in reply.html and 'value="My words"' in reply.html


def test_a_notice_is_shown_once_and_claims_only_what_was_written(client, project):
    id = project.save("fact", "Pinned twice").id
    first, second = (client.post(f"memories/{id}/pin").headers["location"] for _ in range(2))
    assert "Pinned. It is now" in client.get(first).text and "Pinned. It is now" not in client.get(first).text
    assert "Nothing was changed." in client.get(second).text


def test_a_secret_is_taken_out_and_the_user_is_told(client, project):
    reply = client.post("new", {"type": "note", "title": "Access", "body": fake_key()})
    assert "A secret was taken out" in client.get(reply.headers["location"]).text
    assert fake_key() not in project.memories()[0].body


def test_a_question_is_answered_and_can_become_a_decision(client, project):
    id = project.save("question", "Which queue?").id
    assert "Which queue?" in client.get("questions").text
    client.post(f"memories/{id}/resolve", {"answer": "Use BullMQ", "as_decision": "yes"})
    assert "Which queue?" not in client.get("questions").text
    assert "Use BullMQ" in client.get("questions?status=resolved").text
    assert titles(project.memories(types=["decision"])) == ["Which queue? Use BullMQ"]


def test_commands_and_summaries_have_their_own_screens(client, project):
    project.save("command", "make lint", exit_code=2)
    project.save("task_summary", "Added retries", resume="Add the alert")
    assert "exit 2 make lint" in client.get("commands").text
    assert "Next Add the alert" in client.get("timeline").text


def test_a_shared_commands_failure_leads_to_that_command_and_is_in_its_history(client, repo, project):
    id = project.save("command", "make test", exit_code=0).id
    record_runs(repo.open(caller=memreplay.Caller("hook")).store, [("make test", "", 2)])
    page = client.get("")
    assert re.findall(r'memories/(\w+)" data-row', page.html) == [id] * 3  # failed, passed and saved
    assert "Failed with exit code 2" in client.get(f"memories/{id}").text


def test_a_pinned_memory_is_left_out_of_a_pack_only_for_lack_of_room(project):
    project.save("fact", "Exchange rates are cached for an hour")
    project.save("decision", f"The cache of thumbnails is cleared on each deploy{' and so on' * 15}", pinned=True)
    omitted = project.context("cache exchange rates", budget=70).omitted
    assert [each.reason for each in omitted if each.type == "decision"] == ["the budget had no room for it"]


def test_a_topic_shows_its_notes_and_rules_and_can_be_renamed(client, repo, project):
    repo.write("AGENTS.md", "Run the tests first.")
    project.save("note", "Stuck queue", topic="a/b & c")
    project.save("constraint", "Jobs are idempotent", topic="a/b & c")
    project.save("note", "Refunds", topic="payments")
    text = client.get("notes?topic=a%2Fb+%26+c").text
    assert all(words in text for words in ("Stuck queue", "Jobs are idempotent", "Run the tests first."))
    assert "Refunds" not in text
    client.post("notes/rename", {"topic": "a/b & c", "name": "jobs"})
    assert project.count(topic="jobs") == 2


def test_the_pack_preview_is_exactly_the_agents_pack_with_reasons(client, project):
    project.save("preference", "Small pull requests", pinned=True)
    project.save("decision", "Retry email jobs", files=["src/mail.py"])
    pack = project.context("email", files=["src/mail.py"], budget=400)
    text = client.get("pack?task=email&files=src/mail.py&budget=400").text
    assert len(pack.items) == 2
    assert " ".join(pack.text.split()) in text
    assert all(item.reason in text for item in pack.items)


def test_each_project_has_its_own_addresses(client, project, tmp_path):
    other = memreplay.init(Repo.create(tmp_path / "other #1").path)
    registry.register(other.store.places)
    assert 'href="/p/other%20%231/"' in client.get("").html
    client.post("/p/other%20%231/new", {"type": "note", "title": "Over there"})
    assert (titles(other.memories()), project.count()) == (["Over there"], 0)
    registry.describe(project.store.places, name="renamed")
    assert (client.get("/p/").headers["location"], client.get("").status) == ("/p/renamed/", 404)


def test_an_open_dashboard_does_not_hold_the_cache(client, project):
    project.save("note", "Anything")
    assert client.get("").status == 200
    write = "import duckdb, sys; duckdb.connect(sys.argv[1]).close()"
    assert subprocess.run([sys.executable, "-c", write, project.store.cache.path], timeout=120).returncode == 0


@pytest.mark.parametrize(
    "screen, buttons",
    [("memories/{id}", ["Pin", "Delete", "Replace", "Resolve", "Still true"]), ("review", ["Delete"])],
)
def test_no_button_acts_on_a_memory_that_changed_and_the_page_says_how(client, repo, project, screen, buttons):
    repo.write("pool.py", "import os\nsize = 10\nwait = 1\n")
    id = project.save("question", "Ten connections?", files=["pool.py:2-3"]).id
    repo.commit()
    repo.write("pool.py", "import os\nsize = 20\nwait = 1\n")
    page = client.get(screen.format(id=id))
    project.update(id, title="Nine connections?")
    for button in buttons:
        reply = client.press(page, button, answer="Yes", by=id)
        assert "Nothing was done" in reply.text and "<del>Ten</del><ins>Nine</ins>" in reply.html, button
    repo.write("pool.py", "import os\nsize = 0\nwait = 1\n")
    reply = client.press(reply, "Still true")
    assert "Nothing was done" in reply.text and "size = 0" in reply.text
    assert len(project.log()) == 2


def test_a_form_from_another_branch_asks_first(client, repo, project):
    id = project.save("question", "Which host?").id
    repo.commit()
    page = client.get("questions")
    repo.git("switch", "-c", "spike")
    assert "Do it on spike" in client.press(page, "Resolve", answer="Ours").text
    address, hidden = page.form("Resolve")
    assert project.get(id).status == "open"
    client.post(f"{address}?branch=spike", hidden | {"answer": "Ours"})
    assert project.get(id).answer == "Ours"


def test_two_edits_of_one_place_are_shown_side_by_side_and_the_rest_is_joined(client, project):
    id = project.save("fact", "Timeout", body="Ten seconds", tags=["a", "b"]).id
    page = client.get(f"memories/{id}/edit")
    project.update(id, body="Thirty seconds", topic="http", tags=["a", "b", "c"])
    page = client.press(page, "Save", body="Twenty seconds", tags="b, d", topic="")
    assert "Saving replaces theirs. Saved nowThirty seconds YoursTwenty seconds" in page.text
    assert 'value="b, c, d"' in page.html and 'value="http"' in page.html
    assert project.get(id).body == "Thirty seconds"


def test_a_merge_takes_in_a_correction_that_was_made_meanwhile(client, project):
    one, other = (project.save("fact", title, body=f"{title} is 3.").id for title in ("Retries", "Attempts"))
    page = client.get(f"memories/{one}/merge?other={other}")
    project.update(one, body="Retries is 5.")
    page = client.press(page, "Merge", title="Tries", body="Retries is 3.\r\n\r\nAttempts is 3.", why="")
    assert "Retries is 5.\n\nAttempts is 3.</textarea>" in page.html and 'value="Tries"' in page.html
    assert project.count() == 2


def test_a_topic_is_renamed_only_with_the_memories_that_its_page_counted(client, project):
    project.save("note", "Release steps", topic="ops")
    page = client.get("notes?topic=ops")
    assert "Nothing was changed" in client.press(page, "Rename topic", name="ops").text
    project.save("fact", "Saved meanwhile", topic="ops")
    page = client.press(page, "Rename topic", name="release")
    assert "Nothing was done" in page.text and "2 memories" in page.text and project.count(topic="ops") == 2
    client.press(page, "Rename topic", name="release")
    assert project.count(topic="release") == 2


@pytest.mark.parametrize("cited", ["pool.py", "pool.py:1-80"])
def test_still_true_is_refused_when_what_it_does_not_show_has_changed(client, repo, project, cited):
    lines = "".join(f"line_{n} = {n}\n" for n in range(78))
    repo.write("pool.py", f"POOL_SIZE = 10\n{lines}last = 1\n")
    project.save("fact", "`POOL_SIZE` is ten", files=[cited])
    repo.commit()
    repo.write("pool.py", f"LIMIT = 10\n{lines}last = 1\n")
    page = client.get("review")
    repo.write("pool.py", f"LIMIT = 10\n{lines}last = 2\n")
    page = client.press(page, "Still true")
    assert "Nothing was done" in page.text and project.stale()
    assert "Confirmed" in client.press(page, "Still true").text and not project.stale()


def test_a_file_that_was_added_by_hand_is_taken_up_with_an_undo(client, repo, project):
    project.save("fact", "The pool")
    repo.write(".mem/memories/mine.md", "---\ntype: fact\ntitle: By hand\n---\n")
    client.press(client.press(client.get("review"), "Take it up"), "Undo")
    assert titles(project.memories()) == ["The pool"]


def test_trying_a_memory_runs_a_phrase_that_counts_in_a_command(client, project):
    id = project.save("constraint", "Never run `git stash`", triggers=["code: Stasher"]).id
    assert 'pack/hooks?command=git+stash"' in client.get(f"memories/{id}").html


def test_a_long_text_is_compared_only_where_it_differs():
    lines = "".join(f"Step {n}.\n" for n in range(3000))
    shown = "".join(piece.text for piece in marked(f"{lines}Mine\n{lines}", f"{lines}Theirs\n{lines}"))
    assert "Step 2999.\nMine\n" in shown and len(shown) < 100


def test_the_review_counts_every_kind_and_takes_up_only_the_edit_that_it_showed(client, repo, project):
    id = project.save("fact", "The pool", body="It has ten.").id
    project.save("command", "make lint", exit_code=2)
    project.save("constraint", "Be careful")
    [file] = (repo.path / ".mem/memories").rglob("*the-pool*")
    file.write_text(file.read_text().replace("ten", "nine"))
    page = client.get("review")
    assert "Edited by hand 1 Failing command 1 Unrouted 1" in page.text and "<ins>nine</ins>" in page.html
    file.write_text(file.read_text().replace("nine", "two"))
    page = client.press(page, "Take it up")
    assert "Nothing was done" in page.text and project.get(id).body == "It has ten."
    assert "make lint" in client.press(page, "Take it up").text and project.get(id).body == "It has two."


def test_the_hook_preview_takes_several_lines_and_a_failure(client, project):
    project.save("constraint", "Never run `make reset-db`")
    project.save("bug_note", "Redis connection refused on port 6380 in integration tests")
    assert "held once" in client.get("pack/hooks?command=cd+src%0D%0Amake+reset-db").text
    asked = "pack/hooks?command=npm+test&output=Redis+connection+refused+on+port+6380"
    after = [client.get(asked + failed).text.partition("After the command")[2] for failed in ("", "&failed=yes")]
    assert [text.startswith(" Nothing more") for text in after] == [True, False]


@given(st.text("ab .\n", max_size=30), st.text("ab .\n", max_size=30))
def test_an_edit_merges_with_none_and_with_itself(old, new):
    assert merged(old, old, new) == merged(old, new, old) == merged(old, new, new) == new


def test_a_long_text_whose_lines_all_changed_places_is_one_change():
    old, new = ("".join(f"line {n ^ swap}\n" for n in range(5000)) for swap in (0, 1))
    assert diff(old, new) == [("removed", old), ("added", new)]


def rebuilt(pieces):
    return tuple("".join(text for kind, text in pieces if kind != other) for other in ("added", "removed"))


@given(st.text("ab .\n\r", max_size=30), st.text("ab .\n\r", max_size=30))
def test_a_diff_holds_both_texts_whole(old, new):
    assert rebuilt(diff(old, new)) == (old, new)


@pytest.mark.parametrize("lines", [1000, 5000])
def test_a_diff_of_long_texts_holds_both_whole(lines):
    old, new = ("".join(f"line {n} of {n % step}\n" for n in range(lines)) for step in (3, 4))
    assert rebuilt(diff(old, new)) == (old, new)
