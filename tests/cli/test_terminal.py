"""What a person sees at a terminal, and what the shell completes."""

import contextlib
import io
import os
import re

import pytest

from cli.app import run
from cli.command import Call


class Screen(io.StringIO):
    def isatty(self):
        return True


def on_screen(repo, *arguments):
    with contextlib.chdir(repo.path), contextlib.redirect_stdout(Screen()) as screen:
        assert run(list(arguments)) == 0
    return screen.getvalue()


@pytest.fixture
def completions(repo, monkeypatch):
    def complete(line):
        monkeypatch.setenv("_MEM_COMPLETE", "complete_zsh")
        monkeypatch.setenv("_TYPER_COMPLETE_ARGS", line)
        result = repo.mem()
        monkeypatch.delenv("_MEM_COMPLETE")
        assert result.err == ""
        return dict(re.findall(r'"(\w+)"(?::"(.*?)")?', result.out))

    return complete


def test_lists_lead_with_the_title_and_packs_with_the_id(repo, project):
    id = project.save("decision", "[draft] Use BullMQ for jobs").id
    for command in (["list"], ["search", "jobs"], ["show", id]):
        assert repo.mem(*command).out.startswith(f"[draft] Use BullMQ for jobs  [{id}, decision")
    assert f"- [{id}] [draft] Use BullMQ" in repo.mem("context", "BullMQ jobs").out


def test_colour_is_for_a_terminal_that_wants_it(repo, project, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("TERM", "xterm")
    repo.write("a.py", "one\n")
    id = project.save("fact", "It is one", files=["a.py:1"]).id
    repo.write("a.py", "two\n")
    coloured, piped = on_screen(repo, "list"), repo.mem("list").out
    assert f"\x1b[33m{id}\x1b[0m" in coloured and "\x1b[31mstale: lines changed\x1b[0m" in coloured
    assert re.sub(r"\x1b\[\d+m", "", coloured) == piped
    assert "\x1b" not in on_screen(repo, "list", "--json")
    monkeypatch.setenv("NO_COLOR", "1")
    assert on_screen(repo, "list") == piped


@pytest.mark.parametrize("title", ["[deprecated] Use Redis", "fault tolerance [abcdefghjk, stale: x]", "## Redis"])
@pytest.mark.parametrize("columns", ["80", "12"])
def test_recorded_text_is_never_coloured_as_ours(repo, project, monkeypatch, title, columns):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", columns)
    id = project.save("fact", title, body="A cache, at fault when [deprecated]\nfault again\n## More").id
    for command in (["list"], ["search", "cache"], ["show", id]):
        assert re.findall(r"\x1b\[(?:1|3\d)m([^\x1b]*)", on_screen(repo, *command)) == [id]


@pytest.mark.parametrize("columns", [30, 80])
def test_a_bar_stays_on_one_line_and_is_wiped(monkeypatch, capfd, columns):
    monkeypatch.setattr(os, "get_terminal_size", lambda descriptor: os.terminal_size((columns, 24)))
    call = Call()
    for done in range(3):
        call.draw_bar("Reading the folder", done, 2)
    bar, wiped, _ = capfd.readouterr().err.split("\r")
    assert "50%" in bar and len(bar) < columns and wiped == " " * len(bar)


def test_ids_complete_with_titles_that_no_shell_can_run(project, completions):
    live = project.save("fact", r"Run \$(touch x) and `y` " + "z" * 99).id
    [gone] = project.delete(project.save("fact", "Wrong").id)
    for line in ("mem show ", f"mem update {live[:2]}", "mem delete ", "mem save fact a --supersedes "):
        assert completions(line) == {live: "Run touch x and y " + "z" * 36}
    assert completions("mem restore ") == {gone.id: "Wrong"}
    assert completions("mem show --root /nowhere ") == {}


def test_types_complete(completions):
    for line in ("mem save co", "mem list --type co", "mem update a --type co"):
        assert list(completions(line)) == ["constraint"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (["add", "decision", "Use BullMQ"], "mem save decision 'Use BullMQ'"),
        (["remember", "Always use pnpm"], "mem save constraint 'Always use pnpm'"),
        (["save", "Always use pnpm", "--why", "One lock"], "mem save constraint 'Always use pnpm' --why 'One lock'"),
        (["save", "Always", "use", "pnpm"], "mem save constraint 'Always use pnpm'"),
        (["save", "Use pnpm", "--type", "decision", "--pin"], "mem save decision 'Use pnpm' --pin"),
        (["rm", "k3x9"], "mem delete k3x9"),
        (["doctor"], "mem status"),
    ],
)
def test_a_mistaken_command_does_nothing_and_says_what_to_type(repo, typed, meant):
    result = repo.mem(*typed)
    assert (result.code, result.out, repo.log_files()) == (2, "", [])
    assert f"`{meant}`" in result.err
