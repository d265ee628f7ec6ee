"""A setting that cannot be used costs only itself."""

import json
from pathlib import Path

import pytest
from agent import Agent
from helpers import fake_key

from memreplay.setup import status
from memreplay.store.places import user_config

CONFIG = ".mem/config.toml"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("budgit = 1", "Did you mean budget"),
        ("from_the_future = true", "upgrade mem"),
        ("budget = 1", ">= 50"),
        ("mcp_other_projects = true", "is shared, so it cannot set"),
        (f"{fake_key()} = 1", "unknown setting"),
        (f"search_mode = '{fake_key()}'", "Use auto or"),
    ],
)
def test_a_bad_line_is_a_warning_and_a_fault_only_to_check_and_status(repo, text, message):
    repo.write(CONFIG, f"{text}\r\nhook_budget = 70\r\n")
    result = repo.mem("list")
    assert (result.code, CONFIG in result.err, message in result.err) == (0, True, True)
    project = repo.open()
    assert (project.config.hook_budget, project.config.budget, project.config.secrets) == (70, 1500, "redact")
    checked = repo.mem("check", "--json")
    assert (checked.code, [each["kind"] for each in json.loads(checked.out)["failures"]]) == (1, ["setting"])
    assert [each.name for each in status.project_checks(project.store) if each.state == "fault"] == ["settings"]
    assert fake_key() not in result.err + checked.out + checked.err


@pytest.mark.parametrize(
    "content",
    [
        "secrets = 'refused'",
        "secrets = true",
        "secrets = refuse",
        "secret = 'refuse'",
        "[mem]\nsecrets = 'refuse'",
        "[mem]\nsecrets = 'refuse'\nbroken",
        "<<<<<<<\nsecrets = 'redact'\n=======\nsecrets = 'refuse'\n>>>>>>>",
        "secrets = 'refuse'\nbudget = ",
        "secrets = 'refuse'".encode("utf-16"),
        "# ours\rsecrets = 'refuse'\r",
        b"# caf\xe9\nsecrets = 'refuse'",
    ],
)
def test_a_damaged_wish_to_refuse_secrets_still_refuses(repo, content):
    repo.write(CONFIG, content)
    assert (repo.mem("save", "note", f"Key {fake_key()}").code, repo.log_files()) == (1, [])
    assert repo.mem("save", "note", "Harmless").code == 0


@pytest.mark.parametrize("how", [pytest.param("link", marks=pytest.mark.posix), "folder", "the user's", "variable"])
def test_settings_that_cannot_be_read_refuse_secrets_and_stop_nothing(repo, monkeypatch, how):
    file = repo.path / CONFIG
    file.unlink()
    if how == "link":
        file.symlink_to(repo.write("elsewhere.toml", "budget = 300"))
    elif how == "variable":
        monkeypatch.setenv("MEM_SECRETS", "no")
    else:
        (file if how == "folder" else Path(user_config())).mkdir(parents=True)
    result = repo.mem("list")
    assert (result.code, "secret is refused" in result.err) == (0, True)
    assert (repo.open().config.secrets, repo.open().config.budget) == ("refuse", 1500)
    assert repo.mem("check").code == (how in ("link", "folder"))


@pytest.mark.parametrize("text", ["budget = ", "<<<<<<< HEAD", f"budget = {fake_key()}"])
def test_a_file_that_is_not_toml_is_one_fault_and_leaves_no_protection_off(repo, text):
    repo.write(CONFIG, f"hook_budget = 70\r\n{text}\r\ncapture_summaries = false\r\n")
    result, config = repo.mem("list"), repo.open().config
    assert (result.code, result.err.count("not valid TOML in UTF-8 at line 2"), fake_key() in result.err) == (
        0,
        1,
        False,
    )
    assert (config.hook_budget, config.secrets, config.capture_summaries, config.hold) == (600, "refuse", False, True)


def test_a_switch_with_a_bad_value_is_off(repo):
    repo.write(CONFIG, "capture_commands = 'no'")
    assert repo.open().config.capture_commands is False


def test_hooks_go_on_and_only_a_new_fault_fails_against_a_base(repo, project):
    project.save("preference", "Tabs, not spaces", pinned=True)
    repo.write(CONFIG, "from_the_future = true\n")
    base = repo.commit()
    assert "Tabs, not spaces" in Agent(repo).start()
    assert repo.mem("check", "--base", base).code == 0
    repo.write(CONFIG, "from_the_future = true\nbudget = 1\n")
    assert repo.mem("check", "--base", base).out.count("setting:") == 1
