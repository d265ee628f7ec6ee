"""Arguments as models really send them."""

import pytest
from fastmcp import Client
from fastmcp.exceptions import ToolError
from mcp.shared.exceptions import MCPError

from mcp_server.server import build

pytestmark = pytest.mark.anyio


@pytest.fixture
async def agent(repo):
    async with Client(build(str(repo.path))) as client:
        yield client


async def call(client, tool, **arguments):
    return (await client.call_tool(tool, arguments)).content[0].text


async def test_null_is_left_out_in_every_optional_argument(agent, project):
    project.save("decision", "Use cron", body="At two", tags=["jobs"], key="k")
    needed = {
        "get_memory": {"ids": ["k"]},
        "save_memory": {"type": "fact", "title": "Another"},
        "update_memory": {"id": "k", "why": "Simple"},
        "delete_memory": {"id": "k"},
        "query_memory": {"sql": "SELECT 1"},
    }
    for tool in await agent.list_tools():
        nulls = dict.fromkeys(tool.input_schema["properties"])
        assert await call(agent, tool.name, **nulls | needed.get(tool.name, {}), wait_for_previous=True)
    memory = project.get("k")
    assert (memory.body, memory.tags, memory.why, memory.state) == ("At two", ["jobs"], "Simple", "deleted")


async def test_an_empty_choice_number_or_switch_is_left_out(agent, project):
    blank = dict.fromkeys(("status", "severity", "pinned", "confidence", "exit_code"), "")
    await call(
        agent, "save_memory", type="constraint", title="No ORM", key="k", scope="", **blank | {"severity": "high"}
    )
    await call(agent, "update_memory", id="k", type="", why="Slow", resolve="", **blank)
    memory = project.get("k")
    assert (memory.scope, memory.type, memory.severity, memory.why) == ("project", "constraint", "high", "Slow")
    assert memory.id in await call(agent, "search_memory", types="", tags="", limit="", status="", scope="")


async def test_a_list_may_be_json_or_one_value(agent, project):
    spellings = [
        ('["a", "b"]', ["a", "b"]),
        ("a", ["a"]),
        ("[id]/a.tsx", ["[id]/a.tsx"]),
        ("[]", []),
        (7, ["7"]),
        ([None, "a"], ["a"]),
    ]
    for given, meant in spellings:
        await call(agent, "save_memory", type="fact", title="T", key="k", files=given)
        assert project.get("k").files == meant
    with pytest.raises(ToolError, match="files: Input should be a list"):
        await call(agent, "save_memory", type="fact", title="T", files='["a", "b"')


async def test_the_answer_says_what_was_cleared_or_replaced(agent, project):
    id = project.save("decision", "Use cron", body="At two", why="Simple", tags=["jobs"], key="k").id
    assert (
        await call(agent, "update_memory", id="k", body="", tags=[], files=[]) == f"updated {id}\ncleared: body, tags"
    )
    assert await call(agent, "save_memory", type="fact", title="In euros", why="", key="k") == (
        f"updated {id}\nreplaced what had this key: Use cron\ncleared: why"
    )


async def test_only_an_answer_with_words_resolves(agent, project):
    id = project.save("question", "Why?", answer="A guess").id
    assert "cleared: answer" in await call(agent, "update_memory", id=id, answer="")
    assert project.get(id).status == "open"
    await call(agent, "update_memory", id=id, answer="Because")
    assert project.get(id).status == "resolved"


async def test_leaked_markup_is_refused_and_markup_that_is_meant_is_kept(agent, project):
    for leak in (
        '</body>\n<parameter name="scope">local',
        '</parameter>\n<parameter name="scope">local</parameter>\n</invoke>',
        '\n<parameter name="scope">local',
        "</body>\n<scope>local</scope>",
        "\n<parameter=scope>\nlocal",
        "</body>",
        " </x:invoke>\n",
    ):
        with pytest.raises(ToolError, match="`body` ends in tool-call markup"):
            await call(agent, "save_memory", type="fact", title="T", body=f"Only here.{leak}")
    assert project.count() == 0
    for meant in (
        "<html><body>Hi</body></html>",
        "The script goes before </body>",
        'Set <parameter name="scope">test</parameter>',
        "It leaks `</parameter>`",
        "```\n</invoke>\n```",
    ):
        await call(agent, "save_memory", type="fact", title="T", key="k", body=meant)
        assert project.get("k").body == meant


@pytest.mark.parametrize(("mode", "code"), [("legacy", -32002), ("auto", -32602)])
async def test_an_unknown_resource_has_the_code_of_the_clients_protocol_version(repo, mode, code):
    async with Client(build(str(repo.path)), mode=mode) as client:
        for uri in ("mem://nothing", "mem://memory/zzz"):
            with pytest.raises(MCPError) as refused:
                await client.read_resource(uri)
            assert (refused.value.code, refused.value.data) == (code, {"uri": uri})


async def test_the_word_null_is_left_out_wherever_it_is_not_prose(agent, project):
    nulls = dict.fromkeys(("key", "scope", "project", "topic", "status", "tags", "body"), "null")
    for title in ("Use cron", "Pay in euros"):
        assert (await call(agent, "save_memory", type="decision", title=title, **nulls)).startswith("created")
    assert {(each.key, each.topic, each.body) for each in project.memories()} == {(None, "", "null")}
    project.save("fact", "Ferries leave hourly")
    assert "Ferries" not in await call(agent, "search_memory", query="null", since="null")


async def test_a_python_list_a_number_for_a_text_and_a_name_in_the_singular(agent, project):
    await call(agent, "save_memory", type="bug", title=404, key=7, tag="['a', 'b']")
    assert (project.get("7").title, project.get("7").tags) == ("404", ["a", "b"])
    assert "404" in await call(agent, "get_memory", id="7")
    assert await call(agent, "search_memory", type="decision") == "No matches."


@pytest.mark.parametrize("tool", ["update_memory", "save_memory"])
async def test_text_that_was_read_and_is_sent_back_keeps_its_own_signs(agent, project, tool):
    body = "Set <user>bob</user> in settings.xml"
    project.save("fact", "Maven", body=body, key="k")
    [shown] = [line for line in (await call(agent, "get_memory", ids="k")).splitlines() if "bob" in line]
    assert "<user>" not in shown
    target = {"id": "k"} if tool == "update_memory" else {"type": "fact", "title": "Maven", "key": "k"}
    await call(agent, tool, body=f"{shown[shown.index('Set') :]} first", **target)
    assert project.get("k").body == f"{body} first"
    await call(agent, tool, body="‹ Back", **target)
    assert project.get("k").body == "‹ Back"
