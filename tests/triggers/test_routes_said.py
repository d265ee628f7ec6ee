"""A save says how its memory reaches an agent, while its author can still mend that."""

import pytest
from fastmcp import Client

from mcp_server.server import build


@pytest.mark.anyio
async def test_a_save_and_show_name_the_same_routes_in_every_front_end(repo):
    repo.write("web/a.js", "")
    saved = repo.mem("save", "rule", "Never run `npm install`", "--file", "web", "--trigger", "output: ERESOLVE")
    routes = [
        "route: comes with web",
        "route: always holds a command in web with `npm install`",
        "route: comes when output has `ERESOLVE`",
    ]
    assert (saved.out.split()[0], saved.err.splitlines()) == ("created", routes)
    assert "\n".join(routes) in repo.mem("show", saved.out.split()[1]).out
    async with Client(build(str(repo.path))) as client:
        answer = await client.call_tool("update_memory", {"id": saved.out.split()[1], "forbids": ["code: left-pad"]})
    assert "route: always holds new code in web with `left-pad`" in answer.content[0].text


def test_a_ban_is_not_offered_in_the_place_of_another(project):
    project.save("constraint", "Never call `print()` in the library")
    assert project.save("constraint", "Never call `eval()` in the library").similar == []
    assert len(project.save("constraint", "Never use `eval()` in library code").similar) == 1
    assert project.save("summary", "Never use `eval()` in library code").similar == []


@pytest.mark.parametrize(
    ("fields", "warning"),
    [
        ({}, "Only a match"),
        ({"triggers": ["Client"]}, "`Client` is wide: it is in 12 files"),
        ({"forbids": ["git"]}, "every git command"),
        ({"files": ["**"]}, "is every file"),
        ({"forbids": ["rm .*"]}, "not a pattern"),
        ({"forbids": ["output: boom"]}, "output cannot be forbidden"),
        ({"triggers": ["code:"]}, "no words"),
        ({"triggers": ["Client"], "files": ["1.py"]}, None),
        ({"triggers": ["command: Client"]}, None),
        ({"severity": "high"}, None),
    ],
)
def test_a_route_that_is_wide_matches_nothing_or_is_missing_is_warned_of(repo, project, fields, warning):
    for number in range(12):
        repo.write(f"{number}.py", "Client()\n")
    repo.commit()
    saved = project.save("constraint", "A rule", **fields)
    assert [warning in each for each in saved.route_warnings] == [True] * bool(warning)
    assert project.show(saved.id).route_warnings == saved.route_warnings
