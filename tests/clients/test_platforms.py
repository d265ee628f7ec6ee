"""The rules of Windows and macOS, which are told their system and so are tested on any."""

import pytest

from memreplay.setup.wirings import git_bashes
from memreplay.shell import effects
from memreplay.shell.parse import steps
from memreplay.text.paths import native, on_disk
from memreplay.triggers.match import Phrase, in_command

COMPOSED, DECOMPOSED = "caf\u00e9.py", "cafe\u0301.py"
DISK = {"": ["src", "Makefile", "makefile"], "src": ["pay.py", DECOMPOSED]}


@pytest.mark.parametrize(
    ("path", "on_windows"),
    [("/c/work/a.py", "C:/work/a.py"), ("/d:/work", "D:/work"), ("/cc/a.py", "/cc/a.py"), ("/c", "/c"), ("c/a", "c/a")],
)
def test_a_drive_is_read_from_a_path_only_on_windows(path, on_windows):
    assert [native(path, system) for system in ("win32", "darwin", "linux")] == [on_windows, path, path]


@pytest.mark.parametrize(
    ("typed", "system", "found"),
    [
        ("SRC/Pay.py", "win32", "src/pay.py"),
        ("SRC/New.py", "darwin", "src/New.py"),
        ("Src/**/*.PY", "win32", "src/**/*.PY"),
        (f"src/{COMPOSED}", "linux", f"src/{DECOMPOSED}"),
        (f"src/{DECOMPOSED}", "darwin", f"src/{COMPOSED}"),
        ("makefile", "linux", "makefile"),
        ("MAKEFILE", "linux", "MAKEFILE"),
    ],
)
def test_a_path_takes_the_spelling_that_git_has(typed, system, found, monkeypatch):
    with monkeypatch.context() as patch:  # not every disk can hold these names
        patch.setattr("os.listdir", lambda folder: DISK.get(folder, []))
        assert on_disk("", typed, system) == found


def test_a_citation_is_stored_as_its_file_is_spelled(repo, project):
    repo.write(f"src/{COMPOSED}", "a\nb\n")
    id = project.save("fact", "Prices are in cents", files=[f"SRC\\{DECOMPOSED.title()}:1-2"]).id
    assert list(project.get(id).files) == [f"src/{COMPOSED}:1-2"]


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (r".\gradlew.bat test 2>$null", [[r".\gradlew.bat", "test"]]),
        (r'& "C:\Program Files\x.exe" -a `' + "\r\n  b", [[r"C:\Program Files\x.exe", "-a", "b"]]),
        ("if ($?) {make a}; $out = make b", [["if"], ["$?"], ["make", "a"], ["make", "b"]]),
        ("git commit -m @'\nDon't; make a\n'@; make b", [["git", "commit", "-m", "Don't; make a"], ["make", "b"]]),
        ('echo "a`"; make a" C:\\; make b # make c', [["echo", 'a"; make a', "C:\\"], ["make", "b"]]),
        ('Invoke-Expression "make a"', [["Invoke-Expression", "make a"], ["make", "a"]]),
        ("cmd /c make a", [["cmd", "/c", "make", "a"], ["make", "a"]]),
    ],
)
def test_powershell_is_split_by_its_own_quoting(command, words):
    assert [step.words for step in steps(command, powershell=True)] == words


def test_a_script_that_is_given_to_powershell_is_read():
    assert steps(r"pwsh -NoProfile -Command '.\build.cmd all'")[-1].words == [r".\build.cmd", "all"]


def test_cmdlets_read_and_change_files():
    script = "Set-Location src; get-content -Path a.py -TotalCount 5; Remove-Item b.py; Set-Content c.py -Value 'x = 1'"
    parsed = steps(script, powershell=True)
    assert [read.path.replace("\\", "/") for read in effects.reads(parsed)] == ["src/a.py"]
    changed = [(each.path[-4:], each.gone, each.new) for each in effects.changes(parsed)]
    assert changed == [("b.py", True, ""), ("c.py", False, "x = 1")]


@pytest.mark.parametrize("command", [r".\gradlew.bat test", r".venv\Scripts\Python.EXE -m pytest", "npm.cmd test"])
def test_a_check_is_known_by_its_windows_name_and_kept_as_typed(command):
    assert effects.checks_in(steps(command, powershell=True), True, "here") == [(command, "here")]


@pytest.mark.parametrize("git", [r"D:\Git\cmd\git.exe", r"D:\Git\mingw64\bin\git.exe", None])
def test_git_bash_is_sought_where_it_is_named_installed_or_beside_git(git):
    found = git_bashes([None, r"E:\bash.exe"], git)
    assert found[:2] == [r"E:\bash.exe", r"C:\Program Files\Git\bin\bash.exe"]
    assert (r"D:\Git\bin\bash.exe" in found) == bool(git)


@pytest.mark.parametrize(
    ("ban", "command"),
    [
        ("Remove-Item -Recurse", "remove-item x -recurse"),
        ("rm -rf", "Remove-Item -Recurse -Force x"),
        ("git push --force", "Git push --force"),
    ],
)
def test_a_ban_holds_however_powershell_spells_it(ban, command):
    assert in_command(Phrase("", ban, True, ["command"], [], [], []), steps(command, powershell=True))
