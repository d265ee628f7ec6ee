"""Importing as an operation: again, after edits, with teammates, past the limits and from bad files."""

import json
import os
import subprocess
import sys

import pytest
from helpers import fake_key, mem
from hypothesis import given, settings
from hypothesis import strategies as st

from memreplay.importing import formats
from memreplay.importing.sources import SourceFile
from memreplay.values import documents
from memreplay.values.fields import MAX_NOTE_BYTES, MAX_TEXT

FLOATS = "- Never store a fare as a float in the database.\n"
TAX = "- Always show tax on its own line.\n"
REFUNDS = "- Prefer a voucher to a cash refund.\n"


def run(repo, *arguments):
    return json.loads(repo.mem("import", *arguments, "--json").out)


def counts(result):
    return result["created"], result["updated"], result["duplicate"]


def memories(repo, *filters):
    return repo.mem("list", "--limit", 0, "--json", *filters).json


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def shell(*commands):
    return "\n".join(["```sh", *commands, "```", ""])


def test_inserting_a_rule_leaves_its_neighbours_alone(repo):
    repo.write("AGENTS.md", FLOATS + TAX)
    run(repo, "AGENTS.md")
    repo.write("AGENTS.md", REFUNDS + TAX + FLOATS.replace("as a", "as\n  a"))
    assert counts(run(repo, "AGENTS.md")) == (1, 0, 2)


@pytest.mark.parametrize(
    "edited",
    [
        REFUNDS + FLOATS.replace("a float", "a float or a string"),
        "- Amounts go in whole cents.\n" + REFUNDS,
        "## Money\n\n" + FLOATS + "\n## Notes\n\n" + REFUNDS,
    ],
    ids=["reworded and moved", "rewritten in place", "under a new heading"],
)
def test_an_edited_rule_updates_its_memory(repo, edited):
    repo.write("AGENTS.md", FLOATS + REFUNDS)
    run(repo, "AGENTS.md")
    before = {each["id"]: each["title"] for each in memories(repo)}
    repo.write("AGENTS.md", edited)
    result = run(repo, "AGENTS.md")
    after = {each["id"]: each["title"] for each in memories(repo)}
    assert (result["created"], result["gone"]) == (0, [])
    assert after.keys() == before.keys() and after != before
    assert counts(run(repo, "AGENTS.md")) == (0, 0, 2)


def test_an_edit_made_here_outlives_a_change_in_the_source(repo):
    repo.write("AGENTS.md", FLOATS)
    run(repo, "AGENTS.md")
    [memory] = memories(repo)
    repo.mem("update", memory["id"], "--title", "Fares are cents", "--tag", "money")
    assert run(repo, "AGENTS.md")["kept"] == []
    repo.write("AGENTS.md", "- Never store a fare as a float in any database.\n  - It rounds.\n")
    result = run(repo, "AGENTS.md")
    [memory] = memories(repo)
    assert (memory["title"], memory["tags"]) == ("Fares are cents", ["money"])
    assert memory["body"].endswith("It rounds.")
    assert [each["id"] for each in result["kept"]] == [memory["id"]]


def test_a_deleted_memory_stays_deleted_when_its_rule_is_touched_up(repo):
    repo.write("AGENTS.md", FLOATS)
    run(repo, "AGENTS.md")
    repo.mem("delete", memories(repo)[0]["id"])
    repo.write("AGENTS.md", FLOATS.replace("the database", "our database"))
    assert counts(run(repo, "AGENTS.md")) == (0, 0, 1)
    repo.write("AGENTS.md", TAX)
    assert counts(run(repo, "AGENTS.md")) == (1, 0, 0)


def test_a_rule_that_left_its_source_is_named_and_kept(repo):
    repo.write("AGENTS.md", FLOATS + TAX)
    run(repo, "AGENTS.md")
    repo.write("AGENTS.md", TAX)
    result = repo.mem("import", "AGENTS.md")
    assert result.code == 0 and "No longer in the source" in result.err and "Never store a fare" in result.err
    assert len(memories(repo)) == 2


def test_a_new_rule_does_not_replace_one_of_many_that_were_left_to_mem(repo):
    repo.write("AGENTS.md", FLOATS + TAX)
    run(repo, "AGENTS.md")
    repo.write("AGENTS.md", REFUNDS)
    result = run(repo, "AGENTS.md")
    assert (counts(result), len(result["gone"])) == ((1, 0, 0), 2)


def test_a_changed_command_does_not_inherit_the_runs_of_the_old_one(repo):
    repo.write("AGENTS.md", shell("make test", "make lint"))
    run(repo, "AGENTS.md")
    repo.mem("save", "command", "make test", "--exit-code", 0)
    repo.write("AGENTS.md", shell("make check", "make tidy"))
    assert counts(run(repo, "AGENTS.md")) == (1, 1, 0)
    assert {m["title"]: m["exit_code"] for m in memories(repo)} == {
        "make test": 0,
        "make check": None,
        "make tidy": None,
    }


def test_what_two_sources_say_is_one_memory_and_they_do_not_fight_over_it(repo):
    repo.mem("save", "command", "make lint", "--purpose", "Mine")
    repo.write("AGENTS.md", FLOATS + shell("make test # Test", "make lint # Lint"))
    repo.write("CLAUDE.md", shell("make test # Check") + FLOATS)
    run(repo, "AGENTS.md")
    assert counts(run(repo, "CLAUDE.md")) == (0, 0, 2)
    assert sorted(each["purpose"] for each in memories(repo)) == ["", "Mine", "Test"]


def test_teammates_who_import_the_same_files_and_merge_get_each_memory_once(repo, tmp_path):
    repo.write("web/AGENTS.md", FLOATS + "- Test: `make test`\n")
    repo.write("notes/ops/storms.md", "Cancel first.")
    repo.commit()
    other = repo.clone(tmp_path / "other", author="Other")
    for name in ("mine", "theirs"):
        (tmp_path / name / "old" / "ops").mkdir(parents=True)
        (tmp_path / name / "old" / "ops" / "tides.md").write_text("Mind them.")
    run(repo, "web/AGENTS.md", "notes", tmp_path / "mine" / "old")
    repo.commit()
    other.write("web/AGENTS.md", "\n\n" + FLOATS + "- Test: `make test`\n")
    assert mem(other.path / "web", "import", "AGENTS.md", other.path / "notes", "../../theirs/old").code == 0
    other.commit()
    other.git("pull", "-q", "--no-rebase", "--no-edit")
    replay = other.mem("replay", "--json").json
    assert (replay["memories"], replay["conflicts"]) == (4, 0)
    assert not any(tmp_path.name in path.read_text(encoding="utf-8") for path in other.log_files())


def test_an_undated_file_has_the_date_of_its_last_commit_or_else_of_its_last_write(repo):
    repo.write("notes/été 1.md", "Old")
    repo.git("add", "-A")
    repo.git("commit", "-q", "-m", "Old", "--date", "2021-02-03T04:05:06Z")
    repo.write("notes/newer.md", "Newer")
    repo.git("add", "-A")
    repo.git("commit", "-q", "-m", "Newer", "--date", "2022-02-03T04:05:06Z")
    os.utime(repo.write("notes/loose.md", "Loose"), (86400, 86400))
    run(repo, "notes")
    assert {each["body"]: each["created"] for each in memories(repo)} == {
        "Old": "2021-02-03T04:05:06Z",
        "Newer": "2022-02-03T04:05:06Z",
        "Loose": "1970-01-02T00:00:00Z",
    }


def test_an_ambiguous_date_is_named_and_the_note_is_kept(repo):
    repo.write("a.md", "---\ncreated: 01/02/2024\n---\nText")
    result = repo.mem("import", "a.md")
    assert result.code == 1 and "a.md:1: The created date '01/02/2024' is ambiguous" in result.err
    assert len(memories(repo)) == 1


def test_a_dry_run_lists_the_memories_and_writes_nothing(repo):
    repo.write("AGENTS.md", FLOATS)
    repo.commit()
    result = repo.mem("import", "AGENTS.md", "--dry-run")
    assert "preference: Never store a fare as a float in the database (AGENTS.md:1)" in result.out
    assert repo.git("status", "--porcelain") == "" and memories(repo) == []


def test_from_overrides_the_format_and_a_typo_gets_a_suggestion(repo):
    repo.write("style.md", FLOATS + TAX)
    assert counts(run(repo, "style.md", "--from", "Instructions")) == (2, 0, 0)
    assert "Did you mean path_rules?" in repo.mem("import", "style.md", "--from", "path-rule").err


def test_private_instructions_stay_out_of_the_repository(repo):
    repo.write("CLAUDE.local.md", FLOATS)
    assert run(repo, ".")["scopes"] == ["local"]
    assert repo.log_files() == []


def test_marked_blocks_are_skipped_and_lines_still_count(repo):
    repo.write("AGENTS.md", documents.with_block("", "rules", TAX) + "\n" + FLOATS)
    run(repo, "AGENTS.md")
    assert [each["origin"] for each in memories(repo)] == ["AGENTS.md:5"]


def test_secrets_reach_no_file_not_even_half_of_one(repo):
    secret = fake_key()
    repo.write("AGENTS.md", f"## Key {secret}\n\n- Use {'word ' * 22}x/{secret} to log in\n")
    repo.write("graph.jsonl", lines({"type": "entity", "name": secret, "entityType": "key", "observations": [secret]}))
    repo.write("long.jsonl", lines({"type": "bug", "title": "x" * 100 + f"/{secret}/" * 9, "body": f"{secret} " * 200}))
    result = run(repo, "AGENTS.md", "graph.jsonl", "long.jsonl")
    assert result["redacted"] and not result["problems"]
    assert not any(secret[4:12].lower() in path.read_text(encoding="utf-8").lower() for path in repo.log_files())


def test_text_past_a_limit_goes_into_a_note(repo):
    long = "".join(f"Paragraph {number} of the story.\n\n" for number in range(300)).strip()
    records = [{"type": "decision", "title": "Kept", "why": long}, {"type": "fact", "title": "Fact", "body": long}]
    repo.write("a.jsonl", lines(*records, {"type": "bug", "title": "word " * 100 + "end"}))
    assert counts(run(repo, "a.jsonl")) == (4, 0, 0)
    found = {each["title"][:14]: each for each in memories(repo)}
    assert found["Kept"]["type"] == "decision" and MAX_TEXT / 2 < len(found["Kept"]["why"]) <= MAX_TEXT
    assert found["Kept"]["links"] == [found["Kept (in full)"]["id"]]
    assert found["Kept (in full)"]["body"].endswith(long)
    assert (found["Fact"]["type"], found["Fact"]["body"]) == ("note", long)
    assert found["word word word"]["body"].endswith("word end")
    assert counts(run(repo, "a.jsonl")) == (0, 0, 4)


def test_a_command_that_cannot_be_one_line_is_kept_whole_as_a_fact(repo):
    scripts = ["psql <<END\nSELECT 1;\nEND", "# build first\nmake\nmake test", "true\n" * 59 + "false"]
    repo.write("a.jsonl", lines(*({"type": "command", "title": script} for script in scripts)))
    assert counts(run(repo, "a.jsonl")) == (3, 0, 0)
    assert {(each["type"], each["body"]) for each in memories(repo)} == {("project_fact", each) for each in scripts}
    assert counts(run(repo, "a.jsonl")) == (0, 0, 3)


def test_an_export_is_not_refused_for_a_place_that_the_first_release_took_for_a_path(repo):
    files = ["a.py#L0", "a.py#L9-L5", "a.py:0:5"]
    repo.write("a.jsonl", lines({"memreplay": 1, "type": "project_fact", "title": "Cites", "files": files}))
    assert counts(run(repo, "a.jsonl")) == (1, 0, 0) and memories(repo)[0]["files"] == files


def test_what_is_past_a_size_limit_is_refused_and_costs_only_itself(repo):
    repo.write("huge.md", "sea " * MAX_NOTE_BYTES + "more")
    repo.write("long.md", "sea " * (MAX_NOTE_BYTES // 3))
    repo.write("a.jsonl", lines({"title": "Huge", "body": "sea " * MAX_NOTE_BYTES}, {"title": "Small"}))
    result = run(repo, "huge.md", "long.md", "a.jsonl")
    causes = {each["file"]: each["cause"] for each in result["problems"]}
    assert "4 MiB" in causes["huge.md"] and "4 MiB" in causes["a.jsonl"] and "limit is 1,048,576" in causes["long.md"]
    assert [each["title"] for each in memories(repo)] == ["Small"]


def test_a_bad_line_costs_that_line_only(repo):
    good = lines({"Title": "Good", "key": 7})
    bad = lines([1], {"body": "No title"}, {"title": "T", "type": "bugg"}, {"title": "Other", "key": "7"})
    repo.write("a.jsonl", good + "\n{broken\n" + bad + lines({"title": "T", "created": "soon"}) + good)
    result = run(repo, "a.jsonl")
    assert counts(result) == (1, 0, 1)
    causes = ["Not JSON", "Not a JSON object", "title is blank", "Unknown type", "same key", "not a date"]
    assert [(each["file"], each["line"]) for each in result["problems"]] == [("a.jsonl", n) for n in range(3, 9)]
    assert all(cause in each["cause"] for cause, each in zip(causes, result["problems"], strict=True))


@pytest.mark.parametrize("slip", ['"a" 1', '"\\ud800": 1', '"a": NaN'])
def test_a_slip_in_a_document_of_many_lines_is_named_by_its_line(repo, project, slip):
    [problem] = project.import_files(repo.write("a.json", f'[\n{{"title": "ééé",\n{slip}}}\n]')).problems
    assert (problem.line, problem.cause[:8]) == (3, "Not JSON")


def test_a_keyed_record_is_updated(repo):
    repo.write("a.jsonl", lines({"key": "k", "title": "One"}, {"title": "Same"}))
    run(repo, "a.jsonl")
    repo.write("b.json", json.dumps([{"title": "Same"}, {"key": "k", "title": "Two"}], indent=1))
    assert counts(run(repo, "b.json")) == (0, 1, 1)


def test_a_bad_file_costs_that_file_only(repo):
    repo.write("notes/good.md", "Text")
    repo.write("notes/wide.md", "Text".encode("utf-16"))
    repo.write("notes/settings.json", "{}")
    result = repo.mem("import", "notes")
    said = "notes/wide.md: Not UTF-8 text. Save it as UTF-8: PowerShell's `>` writes UTF-16.\n"
    assert (result.code, result.err) == (1, said)
    assert len(memories(repo)) == 1


@pytest.mark.parametrize("paths", [(), (".",), ("AGENTS.md",)])
def test_what_powershell_wrote_is_named_however_it_is_reached(repo, paths):
    repo.write("AGENTS.md", FLOATS.encode("utf-16"))
    assert "AGENTS.md: Not UTF-8 text. Save it as UTF-8: PowerShell" in repo.mem("import", *paths).err


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_is_refused_without_its_mark_too(repo, project, encoding):
    [problem] = project.import_files(repo.write("a.md", "Тариф дня\nText".encode(encoding))).problems
    assert problem.cause.startswith("Not UTF-8")


def test_a_missing_path_stops_the_import_before_it_starts(repo):
    repo.write("AGENTS.md", FLOATS)
    result = repo.mem("import", "AGENTS.md", "nope.md")
    assert result.code == 1 and "There is no file or folder nope.md" in result.err and memories(repo) == []


@pytest.mark.posix
def test_a_clone_cannot_lead_an_import_out_of_itself(repo, tmp_path):
    (tmp_path / "private.md").write_text("- Never tell.")
    (repo.path / "CLAUDE.md").symlink_to(tmp_path / "private.md")
    (repo.path / "memory-bank").symlink_to(tmp_path)
    repo.write("AGENTS.md", "@../private.md\n")
    assert len(run(repo, ".")["problems"]) == 2
    assert [repo.mem("import", path).code for path in ("CLAUDE.md", "memory-bank", "memory-bank/private.md")] == [1] * 3
    assert memories(repo) == []


def test_json_lines_need_no_markdown_or_yaml_library(repo):
    repo.write("a.jsonl", lines({"title": "One"}))
    script = "import sys, cli.app; cli.app.run(['import', 'a.jsonl']); print({'yaml', 'markdown_it'} & {*sys.modules})"
    done = subprocess.run([sys.executable, "-c", script], cwd=repo.path, capture_output=True, text=True)
    assert done.stdout.splitlines() == ["created: 1, updated: 0, duplicate: 0", "set()"]


SHAPES = [
    *(
        "# {}\n",
        "## {}\n",
        "- {}\n",
        "- Never {}. {}\n",
        "  - {}\n",
        "1. {}\n",
        "{}:\n",
        "**{}**\n",
        "This {}\n",
        "{}\n",
    ),
    *(
        "- {}: `make {}`\n",
        "```sh\nmake {} # {}\n```\n",
        "```\n{}\n```\n",
        "> {}\n",
        "| {} |\n|-|\n| {} |\n",
        "\n",
        "\n",
    ),
    *("[{}]: https://example.com/{}\n", "    {}\n", "1. {}:\n   ```\n   make {}\n   ```\n"),
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(SHAPES), max_size=12))
def test_no_word_of_a_file_of_instructions_is_dropped(tmp_path, shapes):
    numbers = iter(range(100))
    words = [[f"w{next(numbers)}x" for _ in range(shape.count("{}"))] for shape in shapes]
    source = SourceFile(tmp_path, tmp_path / "AGENTS.md")
    source.text = "".join(shape.format(*its) for shape, its in zip(shapes, words, strict=True))
    records = list(formats.read("instructions", source))
    said = " ".join(str(record.fields) for record in records)
    content = [word for shape, its in zip(shapes, words, strict=True) if shape[0] != "#" for word in its]
    assert [word for word in content if word not in said] == []
    assert all(record.fields["title"].strip() for record in records)
