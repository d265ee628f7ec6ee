import sys
from pathlib import Path

import pytest
from fastmcp import Client
from helpers import fake_key, mem_process

from mcp_server.server import build
from memreplay.values import documents

NOTE = (
    "---\ntitle: Queues\ngroup: Jobs\ntags: [no, 1.10]\ncreated: 2024-03-05\ndraft: true # for now\n---\n\nThe text.\n"
)


@pytest.fixture
def editor(tmp_path, monkeypatch):
    """Set EDITOR to a program that runs some Python on the file's `text`."""
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))

    def use(code):
        script = tmp_path / "my editor.py"
        script.write_text(
            f"import os, sys, pathlib\nfile = pathlib.Path(sys.argv[1])\ntext = file.read_text('utf-8')\n{code}\n"
            "file.write_text(text, 'utf-8')"
        )
        monkeypatch.setenv("EDITOR", f'"{sys.executable}" -S "{script}"')

    return use


def note(repo, text, *options, name="draft.md"):
    repo.write(name, text)
    return repo.open().get(repo.mem("note", name, *options, "--json").json["id"])


@pytest.mark.parametrize("text", [NOTE, "\ufeff" + NOTE.replace("\n", "\r\n"), "\n" + NOTE.replace("title", "Title")])
def test_front_matter_becomes_fields_and_is_not_wrapped_twice(repo, text):
    saved = note(repo, text)
    assert (saved.title, saved.topic, saved.tags, saved.created.year) == ("Queues", "Jobs", ["no", "1.10"], 2024)
    exported = documents.to_markdown(saved)
    assert exported.count("---") == 2
    assert exported.endswith("draft: true # for now\n---\n\nThe text.\n")


def test_options_outrank_front_matter_and_save_unwraps_too(repo, project):
    repo.write("n.md", NOTE)
    saved = project.get(repo.mem("save", "note", "Mine", "--body-file", "n.md", "--tag", "x", "--json").json["id"])
    assert (saved.title, saved.topic, saved.tags) == ("Mine", "Jobs", ["x"])
    assert "title:" not in saved.body


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("# A heading #\n\nText", "A heading"),
        pytest.param("---\ntitle: Lost\n" + "a: b\n" * 5000 + "---\n# Too much above", "Too much above", id="huge"),
        ("Underlined\n===\n", "Underlined"),
        ("```sh\n# a comment\n```\n", "draft"),
        ("---\ntitle: a: b\n---\n# Broken above", "Broken above"),
        ("---\ntype: post\nstatus: draft\ncreated: someday\n---\n\nText", "draft"),
    ],
)
def test_a_note_without_a_usable_title_keeps_all_its_text(repo, text, title):
    saved = note(repo, text)
    assert (saved.type, saved.title, saved.body) == ("note", title, text.rstrip())


def test_a_note_comes_from_a_pipe_and_a_secret_in_its_first_line_stays_out_of_the_title(repo, project):
    text = f"{'word ' * 13}{fake_key()}\n\nMore"
    saved = project.get(mem_process(repo.path, "note", "--json", stdin=text).json["id"])
    assert saved.title.startswith("word word")
    assert saved.body.endswith("More")
    assert "ghp_a1" not in repo.log_files()[0].read_text()


def test_a_note_comes_from_the_editor(repo, project, editor):
    editor("text = '# Typed'")
    assert project.get(mem_process(repo.path, "note", "--json").json["id"]).title == "Typed"


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b" \n", "empty"),
        (b"caf\xe9", "UTF-8"),
        ("x".encode("utf-16-le"), "UTF-8"),
        ("x\r\n".encode("utf-16"), "Save it as UTF-8: PowerShell's `>` writes UTF-16."),
        (b"x" * 2**22, "limit"),
    ],
    ids=["blank", "latin-1", "utf-16", "PowerShell", "huge"],
)
def test_a_file_that_is_no_note_is_refused(repo, content, said):
    repo.write("n.md", content)
    result = repo.mem("note", "n.md")
    assert (result.code, said in result.err, repo.log_files()) == (1, True, [])


def test_search_and_packs_give_the_passage_that_matches(repo, project):
    filler = "Nothing of interest happens in this paragraph.\n\n" * 400
    saved = note(repo, f"# Handbook\n\n{filler}Rotate the signing certificate every March.\n\n{filler}")
    [hit] = project.search("certificate rotation")
    for text in (hit.body, hit.snippet, project.context("rotate the certificate").text):
        assert "signing certificate every March" in text
        assert len(text) < 1000
    assert len(saved.body) > 2 * len(filler)


def test_an_edit_writes_only_what_changed_and_a_removed_line_clears_its_field(repo, project, editor):
    id = project.save("decision", "Use A", why="One\ntwo", body="Old", status="open", pinned=True, tags=["x"]).id
    editor("text = text.replace('Use A', 'Use B').replace('Old', 'New').replace('pinned: true\\n', '')")
    assert repo.mem("edit", id).out == f"updated {id}\n"
    memory = project.get(id)
    assert (memory.title, memory.body, memory.pinned, memory.why) == ("Use B", "New", False, "One\ntwo")
    assert set(project.log(id)[0].fields) == {"title", "body", "pinned"}


@pytest.mark.parametrize("type", ["note", "constraint", "attention", "command"])
def test_closing_the_editor_changes_nothing(repo, project, editor, tmp_path, type):
    id = project.save(type, "1.10", body="---\ndraft: yes\n---\n\n    code", confidence=0.5, files=["a/{b,c}"]).id
    editor("")
    assert repo.mem("edit", id).out == f"unchanged {id}\n"
    assert not list(tmp_path.glob("mem-*"))


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("text = text.replace('tags:', 'tagz:')", "Did you mean tags?"),
        ("text = text.replace('title: ', 'title: a: ')", "line 3"),
        ("text = text.replace('title: Before', '')", "title is blank"),
        ("text = ''", "front matter is gone"),
        ("os.system('mem update k --why meanwhile')", "changed while you edited"),
        ("file.write_text('Typed'); sys.exit(3)", "exited with 3"),
    ],
)
def test_an_edit_that_fails_keeps_what_was_typed(repo, project, editor, code, said):
    project.save("fact", "Before", key="k")
    editor(f"{code}\ntext += 'Typed'")
    result = repo.mem("edit", "k")
    assert (result.code, said in result.err, project.get("k").body) == (1, True, ""), result.err
    assert Path(result.err.split("Your text is in ")[1].strip()).read_text().endswith("Typed")


@pytest.mark.anyio
async def test_an_agents_note_is_unwrapped_too(repo, project):
    async with Client(build(str(repo.path))) as client:
        await client.call_tool("save_memory", {"type": "note", "title": "Given", "body": NOTE, "key": "k"})
    saved = project.get("k")
    assert (saved.title, saved.topic, "title:" in saved.body) == ("Given", "Jobs", False)
