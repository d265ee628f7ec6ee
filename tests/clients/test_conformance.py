"""One session, as each client reports it, means the same and gets the same, in that client's form."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from agent import faults, fire
from fastmcp import Client
from helpers import Repo, titles

from mcp_server.server import build
from memreplay.clients import client, known
from memreplay.clients.client import Payload
from memreplay.clients.events import After, Before, Delegate, Edit, MemCall, Prompt, Read, Run, Start, Stop
from memreplay.setup.steps import either, posix, powershell

STORY = Path(__file__).parents[2] / "fixtures" / "payloads" / "story"
RULE = "Tabs, not spaces"
pytestmark = pytest.mark.usefixtures("transcript")

# Where each client takes text from: as context, and as the reason for a held call.
SPECIFIC = "hookSpecificOutput"
CONTEXT, REASON = (SPECIFIC, "additionalContext"), (SPECIFIC, "permissionDecisionReason")
FORMS = {
    "claude": (CONTEXT, REASON),
    "codex": (CONTEXT, REASON),
    "gemini": (CONTEXT, ("reason",)),
    "copilot": (("additionalContext",), REASON),
    "opencode": (("context",), ("hold",)),
    "cursor": (("additional_context",), ("user_message",)),
    "vscode": (CONTEXT, REASON),
}


@pytest.fixture
def transcript(repo):
    shutil.copy(STORY / "codex-transcript.jsonl", repo.path.parent)


@pytest.fixture(params=known.CLIENTS)
def name(request, monkeypatch):
    monkeypatch.delenv("COPILOT_CLI", raising=False)
    if request.param == "copilot":
        monkeypatch.setenv("COPILOT_CLI", "1")
    return request.param


def story(name, repo):
    text = (STORY / f"{name}.jsonl").read_text(encoding="utf-8").replace("/home/dev/proj", repo.path.as_posix())
    return [json.loads(line) for line in text.replace("/home/dev", repo.path.parent.as_posix()).splitlines()]


def moments(name, repo):
    """Return each payload of the main agent with its meaning."""
    events = [(payload, known.CLIENTS[name].parse(Payload(payload))) for payload in story(name, repo)]
    return [(payload, event.moment) for payload, event in events if event and not event.agent]


def actions(name, repo, when, what):
    return [(p, m) for p, m in moments(name, repo) if isinstance(m, when) and isinstance(getattr(m, "action", m), what)]


def hook(name, repo, payload):
    """VS Code runs Copilot CLI's command, and Claude Code's has no name."""
    return fire(repo.path, payload, *{"claude": [], "vscode": ["copilot"]}.get(name, [name]))


def at(answer, route):
    for key in route:
        answer = (answer or {}).get(key)
    return answer or ""


def test_the_story_is_read_whole(name, repo):
    found = [moment for _, moment in moments(name, repo)]
    assert sum(isinstance(moment, Start) for moment in found) == 1
    assert "Add a background job" in next(moment.text for moment in found if isinstance(moment, Prompt))[:25]
    assert any(isinstance(moment, Stop) for moment in found)

    reads = [(Path(m.action.path).name, m.action.lines) for _, m in actions(name, repo, After, Read)]
    assert reads == ([] if name == "codex" else [("app.py", (2, 3))])
    assert [run.command for _, run in actions(name, repo, Before, Run)][-2:] == ["make lint", "make test"]
    *_, lint, test = [moment for _, moment in actions(name, repo, After, Run)]
    assert (lint.exit_code, test.exit_code) == ((None, None) if name == "vscode" else (2, 0))
    assert lint.output.strip() == "ECONNREFUSED 127.0.0.1:6379\nmake: *** [Makefile:4: lint] Error 1"
    assert test.output.strip() == "fine"
    for when in (Before, After):
        edits = [getattr(moment, "action", moment) for _, moment in actions(name, repo, when, Edit)]
        changes = [change for edit in edits for change in edit.changes]
        assert [(Path(each.path).name, each.old, each.new.strip(), each.whole) for each in changes] == [
            ("app.py", "limit = 1", "limit = pickle.loads(raw)", False),
            ("new.py", "", "x = 1", True),
        ]
    assert [moment.task for _, moment in actions(name, repo, Before, Delegate)] == ["Survey the queue"]


def test_the_story_is_answered_in_the_clients_form(name, repo, project):
    repo.write("src/app.py", "import pickle\n\nlimit = 1\n")
    repo.commit()
    project.save("preference", RULE, pinned=True)
    project.save("constraint", "Keep this module small", body="It is read often.", files=["src/app.py"])
    project.save("bug_note", "Redis is down", body="The tests print `ECONNREFUSED 127.0.0.1:6379`. Start Redis.")
    told = ""
    for payload, moment in moments(name, repo):
        answer = hook(name, repo, payload)
        assert "allow" not in json.dumps(answer) and not (answer and isinstance(moment, Stop))
        told += at(answer, FORMS[name][0])
    assert [told.count(text) for text in (RULE, "It is read often.", "Start Redis.")] == [1, 1, 1]
    passed = [each for each in project.memories(types=["verified_command"]) if each.exit_code == 0]
    assert titles(passed) == ([] if name == "vscode" else ["make test"])
    [summary] = project.memories(types=["task_summary"])
    assert list(summary.files_changed) == ["src/app.py", "src/new.py"]
    assert summary.source.client == known.CLIENTS[name].caller
    assert faults(repo) == []


def test_an_edit_is_denied_once_with_the_memory_that_warns_of_it(name, repo, project):
    project.save("failed_attempt", "Unpickling input", triggers=["pickle.loads"])
    [(payload, _), _] = actions(name, repo, Before, Edit)
    answer = hook(name, repo, payload)
    assert "Unpickling input" in at(answer, FORMS[name][1])
    assert name == "opencode" or '"deny"' in json.dumps(answer)
    assert hook(name, repo, payload | {"tool_use_id": "the next"}) is None


def test_a_warning_that_is_not_held_still_arrives_once(name, repo, project, monkeypatch):
    monkeypatch.setenv("MEM_HOLD", "false")
    project.save("constraint", "Never call `pickle.loads`")
    [(before, _), _], [(after, _), (later, _)] = (actions(name, repo, when, Edit) for when in (Before, After))
    answers = [hook(name, repo, payload) for payload in (before, after, later)]
    assert not (name in ("gemini", "opencode", "cursor") and answers[0])  # these would drop it there
    assert "".join(at(answer, FORMS[name][0]) for answer in answers).count("Never call") == 1


def test_a_payload_is_read_whatever_the_type_of_any_field(name, repo):
    client = known.CLIENTS[name]

    def damaged(value):
        yield from (None, [7], "\ud83d", -1, {})
        for key in value if isinstance(value, dict) else ():
            yield from (value | {key: each} for each in damaged(value[key]))

    events = [client.parse(Payload(each)) for payload in story(name, repo) for each in damaged(payload)]
    for event in filter(None, events):
        assert (event.session + event.cwd + event.agent).encode() is not None


def test_a_story_whose_details_are_null_is_greeted_and_is_no_fault(name, repo, project):
    project.save("preference", RULE, pinned=True)
    needed = {"hook_event_name", "session_id", "conversation_id", "timestamp", "tool_name", "tool"}

    def nulled(fields):
        return {k: v if k in needed else nulled(v) if isinstance(v, dict) else None for k, v in fields.items()}

    answers = [hook(name, repo, nulled(payload)) for payload in story(name, repo)]
    assert RULE in json.dumps(answers)
    assert project.memories(types=["verified_command"]) == faults(repo) == []


@pytest.mark.anyio
async def test_a_call_of_mems_tool_goes_to_the_agents_worktree_and_session(name, repo, project, monkeypatch):
    if name == "cursor":
        pytest.skip("its hooks do not say which server a call is for")
    repo.git("worktree", "add", "-q", "../tree")
    tree, client = Repo(repo.path.parent / "tree"), known.CLIENTS[name]
    [(payload, moment)] = actions(name, tree, Before, MemCall)
    saving = json.dumps(payload).replace("get_context", "save_memory").replace('"task":', '"type": "note", "title":')
    hook(name, tree, json.loads(saving))
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "of-the-servers-start")
    monkeypatch.chdir(repo.path)
    async with Client(build(None)) as server:
        meta = {client.call_id_key: moment.id} if client.call_id_key else None
        await server.call_tool("save_memory", {"type": "note", "title": "another's"})
        await server.call_tool("save_memory", {"title": "jobs", "type": "note"}, meta=meta)
    [saved] = tree.open().memories()
    assert (saved.title, saved.source.session) == ("jobs", client.parse(Payload(payload)).session)
    assert titles(project.memories()) == ["another's"]


def test_copilot_gets_one_answer_in_its_own_form_from_three_handlers(repo, project, monkeypatch):
    monkeypatch.setenv("COPILOT_CLI", "1")
    project.save("preference", RULE, pinned=True)
    start = next(payload for payload, moment in moments("copilot", repo) if isinstance(moment, Start))
    first, *others = [fire(repo.path, start | {"source": "clear"}, *named) for named in ([], [], ["copilot"])]
    assert RULE in first["additionalContext"]
    assert others == [None, None]


def test_claude_code_is_itself_in_a_shell_of_copilots(repo, monkeypatch):
    monkeypatch.setenv("COPILOT_CLI", "1")
    assert SPECIFIC in fire(repo.path, story("claude", repo)[0])


def test_a_subagent_of_copilots_is_greeted_and_ends_no_turn(repo, project, monkeypatch):
    monkeypatch.setenv("COPILOT_CLI", "1")
    project.save("preference", RULE, pinned=True)
    answers = [(payload, fire(repo.path, payload, "copilot")) for payload in story("copilot", repo)]
    greeting, end = [answer for payload, answer in answers if "parent_agent_id" in payload]
    assert (RULE in greeting["additionalContext"], end) == (True, None)


def test_the_words_of_codexs_editor_are_not_the_prompt():
    prompt = "# Context from my IDE setup:\n\n## Active file: a.py\n\n## My request for Codex:\nAdd a job"
    moment = known.CLIENTS["codex"].parse(Payload({"hook_event_name": "UserPromptSubmit", "prompt": prompt})).moment
    assert moment.text.strip() == "Add a job"


@pytest.mark.parametrize("named", ["codex", "windsurf", ""])
def test_a_failure_that_a_client_words_otherwise_is_no_pass(repo, project, named):
    call = {"tool_name": "Bash", "tool_input": {"command": "pytest -q"}, "tool_response": {"exit_code": 1}}
    fire(repo.path, {"hook_event_name": "PostToolUse", "session_id": "one", "cwd": str(repo.path), **call}, named)
    assert project.memories() == []


def test_an_unknown_client_gets_silence(repo):
    assert fire(repo.path, story("claude", repo)[0], "windsurf") is None
    assert faults(repo) == []


@pytest.mark.parametrize(
    ("result", "exit_code"),
    [
        ("Output: Exit Code: 0\nExit Code: 3\nProcess Group PGID: 7", 3),
        ("Output: (empty)\nSignal: 9\nProcess Group PGID: 7", None),
        ("Command moved to background (PID: 7). Output hidden. Press Ctrl+B to view.", None),
        ("Command was cancelled by user. Below is the output:\nProcess Group PGID: 7", None),
        ("Output: the end was cut o", None),
    ],
)
def test_gemini_proves_a_pass_only_by_a_command_that_ended(result, exit_code):
    call = {"tool_name": "run_shell_command", "tool_response": {"llmContent": result}}
    assert (
        known.CLIENTS["gemini"].parse(Payload({"hook_event_name": "AfterTool", **call})).moment.exit_code == exit_code
    )


def test_a_patch_gives_a_change_for_each_hunk_of_each_file():
    hunks = "*** Move to: b.py\n@@ def f():\n keep\n-old\n+new\n@@\n+more\n*** End of File\n"
    patch = f"*** Begin Patch\n*** Update File: a b.py\n{hunks}*** Delete File: c.py\n*** End Patch\n"
    for text in (patch, patch.replace("\n", "\r\n")):
        assert [(each.path, each.old, each.new, each.gone) for each in client.patch(text).changes] == [
            ("a b.py", "keep\nold", "keep\nnew", False),
            ("a b.py", "", "more", False),
            ("a b.py", "", "", True),
            ("b.py", "", "", False),
            ("c.py", "", "", True),
        ]


@pytest.mark.posix
@pytest.mark.parametrize(
    ("shell", "spelling"),
    [("sh", posix), ("sh", either), ("pwsh", powershell), ("pwsh", either)],
)
def test_a_hooks_command_passes_its_input_on_and_is_silent_without_mem(tmp_path, shell, spelling):
    if not (program := shutil.which(shell)):
        pytest.skip("needs PowerShell")

    def run():
        command, path = [program, "-c", spelling("mem", "gemini")], {"PATH": f"{tmp_path}:/usr/bin:/bin"}
        done = subprocess.run(command, input="payload", capture_output=True, text=True, env=os.environ | path)
        return done.returncode, done.stdout.split(), done.stderr

    assert run() == (0, [], "")
    (tmp_path / "mem").write_text('#!/bin/sh\necho "$@" "$(cat)"\n')
    (tmp_path / "mem").chmod(0o755)
    assert run() == (0, ["hook", "gemini", "payload"], "")


@pytest.mark.posix
@pytest.mark.parametrize(
    ("shell", "transport"),
    [("sh", "{} <<'CURSOR_HOOK_EOF'\npayload\nCURSOR_HOOK_EOF"), ("pwsh", "@'\npayload\n'@ | & {}")],
)
def test_cursors_hook_gets_a_payload_that_is_written_into_its_command(repo, tmp_path, shell, transport):
    if not (program := shutil.which(shell)):
        pytest.skip("needs PowerShell")
    repo.mem("setup", "cursor")
    [handler] = json.loads((repo.path / ".cursor/hooks.json").read_text())["hooks"]["stop"]
    repo.write(tmp_path / "mem", '#!/bin/sh\necho "$@" "$(cat)"\n').chmod(0o755)
    path = {"PATH": f"{tmp_path}:/usr/bin:/bin"}
    printed = subprocess.check_output([program, "-c", transport.format(handler["command"])], env=os.environ | path)
    assert printed.split() == [b"hook", b"cursor", b"payload"]


def test_vscode_takes_a_memory_with_a_prompt(repo, project):
    project.save("decision", "A background job goes through BullMQ", body="It retries.")
    assert "BullMQ" in at(hook("vscode", repo, story("vscode", repo)[1]), CONTEXT)


def test_vscode_is_subscribed_to_a_subagents_start_and_greets_it(repo, project):
    repo.mem("setup", "vscode")
    assert "SubagentStart" in json.loads((repo.path / ".github/hooks/mem.json").read_text())["hooks"]
    project.save("preference", RULE, pinned=True)
    start = story("vscode", repo)[0]
    subagent = start | {"hook_event_name": "SubagentStart", "agent_id": "a1", "agent_type": "Plan"}
    assert all(RULE in at(hook("vscode", repo, payload), CONTEXT) for payload in (start, subagent))


def test_vscode_holds_an_edit_of_a_notebook(repo, project):
    project.save("failed_attempt", "Unpickling input", triggers=["pickle.loads"])
    [(edit, _), _] = actions("vscode", repo, Before, Edit)
    cell = {"filePath": str(repo.path / "a.ipynb"), "cellId": "1", "editType": "edit", "newCode": "pickle.loads(raw)"}
    answer = hook("vscode", repo, edit | {"tool_name": "edit_notebook_file", "tool_input": cell})
    assert "Unpickling input" in at(answer, REASON)
