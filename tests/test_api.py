"""The Python API is whole: its results can be named, and it is all that a front end needs."""

import inspect
import typing

import pytest

import memreplay

METHODS = {name: method for name, method in inspect.getmembers(memreplay.Project, inspect.isfunction) if name[0] != "_"}


def test_every_public_name_can_be_listed_and_imported():
    assert set(memreplay.__all__) <= set(dir(memreplay))
    assert all(hasattr(memreplay, name) for name in memreplay.__all__)
    assert not hasattr(memreplay, "importlib")


def test_every_type_that_a_method_returns_is_exported():
    exported = [getattr(memreplay, name) for name in memreplay.__all__]
    for name, method in METHODS.items():
        returned = typing.get_type_hints(method)["return"]
        for each in typing.get_args(returned) or [returned]:
            assert each.__module__ == "builtins" or each in exported, name


def test_a_folder_without_a_project_has_an_error_of_its_own(project, home):
    with pytest.raises(memreplay.NoProjectError):
        memreplay.open(home)
    with pytest.raises(memreplay.NotFoundError) as unknown:
        project.get("zzz")
    assert not isinstance(unknown.value, memreplay.NoProjectError)


def test_a_project_at_a_past_commit_refuses_every_method_that_writes(repo, project):
    project.save("todo", "Committed", key="k", topic="t")
    head = repo.commit()
    project.save("fact", "Not committed")
    writes = {
        **dict.fromkeys(("update", "delete", "restore", "resolve", "share", "confirm", "purge"), ("k",)),
        **dict.fromkeys(("note", "recover", "dismiss", "dismiss_findings", "commit"), ("k",)),
        **dict.fromkeys(("undo", "embed", "stop_embedding"), ()),
        "save": ("todo", "Committed"),
        "edit": ("k", print),
        **dict.fromkeys(("keep", "merge"), ("k", "l")),
        "settle": ("k", 1),
        "settle_with": ("k", ["x"]),
        "rename_topic": ("t", "u"),
        "import_files": (repo.write("a.md", "# A note\n"),),
    }
    past, files = project.at("HEAD"), repo.log_files()
    for name, arguments in writes.items():
        with pytest.raises(memreplay.InvalidInputError, match="past commit cannot be changed"):
            getattr(past, name)(*arguments)
    assert (repo.git("rev-parse", "HEAD"), repo.log_files()) == (head, files)
