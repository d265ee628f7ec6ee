"""Every test gets its own HOME, git config and clean environment, and works on real files, git and DuckDB."""

import gc
import os
import shutil

import pytest
from helpers import Repo, isolate
from hypothesis import HealthCheck, settings

import memreplay

RAM_DISK = "/dev/shm"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck)
# For `pytest --hypothesis-profile long`: new inputs each time, and by default twenty times as many.
settings.register_profile("long", settings.get_profile("seeded"), derandomize=False, max_examples=2000, print_blob=True)
settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("markers", "posix: needs links, modes, signals, a terminal or sh, so Windows skips it")
    gc.set_threshold(100_000)  # as in `mem` itself: imports make many objects and little garbage
    os.fsync = lambda descriptor: None  # no test cuts the power, so none need wait for the disk
    if os.path.isdir(RAM_DISK):  # git and DuckDB would still wait. A container's is too small, and may run no hook.
        disk = os.statvfs(RAM_DISK)
        if disk.f_bavail * disk.f_frsize > 2**32 and not disk.f_flag & os.ST_NOEXEC:
            os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", RAM_DISK)


def pytest_runtest_setup(item):
    if os.name != "posix" and item.get_closest_marker("posix"):
        pytest.skip("needs a POSIX system")


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    folder = tmp_path / "home"
    folder.mkdir()
    return isolate(folder, monkeypatch)


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    with pytest.MonkeyPatch.context() as monkeypatch:
        made = Repo.create(isolate(tmp_path_factory.mktemp("template"), monkeypatch) / "repo")
        memreplay.init(made.path)
        made.commit("Start")
    for sample in made.path.glob(".git/hooks/*.sample"):
        sample.unlink()
    return made.path


@pytest.fixture
def repo(template, tmp_path):
    """A git repository with a project and one commit, on main. Its path has a space and a non-ASCII letter."""
    made = Repo(shutil.copytree(template, tmp_path / "my répo").resolve())
    made.git("update-index", "--refresh")  # the copies have new inodes
    return made


@pytest.fixture
def project(repo):
    return repo.open()


@pytest.fixture
def log_alone(monkeypatch):
    """For a test that writes the log by hand, or is about how the log itself merges."""
    monkeypatch.setenv("MEM_FOLDER", "false")


@pytest.fixture
def anyio_backend():
    return "asyncio"
