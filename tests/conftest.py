"""Every test gets its own HOME, git config and clean environment, and works on real files, git and DuckDB."""

import os
import sys

import pytest
from helpers import Repo
from hypothesis import HealthCheck, settings

import memreplay

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck)
# For `pytest --hypothesis-profile long`: new inputs each time, and by default twenty times as many.
settings.register_profile("long", settings.get_profile("seeded"), derandomize=False, max_examples=2000, print_blob=True)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    folder = tmp_path / "home"
    folder.mkdir()
    for name in list(os.environ):
        if name.startswith(("MEM_", "GIT_", "XDG_", "CLAUDE", "CURSOR", "ANTHROPIC")) or name in ("EDITOR", "VISUAL"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"])
    (folder / ".gitconfig").write_text(
        "[user]\nname = Dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n"
    )
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def repo(tmp_path):
    """A git repository with a project and one commit, on main. Its path has a space and a non-ASCII letter."""
    made = Repo.create(tmp_path / "my répo")
    memreplay.init(made.path)
    made.commit("Start")
    return made


@pytest.fixture
def project(repo):
    return repo.open()


@pytest.fixture
def anyio_backend():
    return "asyncio"
