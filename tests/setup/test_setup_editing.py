"""Edits to files that belong to the user keep every other byte, and can be undone."""

import json
import random
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memreplay import InvalidInputError
from memreplay.clients.jsonc import Document
from memreplay.setup.json_parts import Hooks, Listed, Server
from memreplay.setup.toml_parts import TomlServer, TomlSetting
from memreplay.values import documents

SERVER = Server(("a",), {"command": "mem", "args": ["mcp"]})
PARTS = [
    SERVER,
    Listed("", ("b", "list"), ["x", "y"]),
    Hooks([("Stop", ""), ("Use", "Bash")], {"command": "mem hook"}),
]

GAPS = ["", "", " ", "\n", "\n  ", "\r\n\t", ' // a "note", {}\n  ', "/* ], */", " \n\n"]
scalars = st.sampled_from([1, True, None, "http://é/*x*/", 'a"}'])
others = st.dictionaries(st.sampled_from("pq"), scalars | st.lists(scalars, max_size=2), max_size=2)
groups = st.lists(st.just({"hooks": [{"command": "lint"}]}), max_size=2)
configs = st.fixed_dictionaries(
    {},
    optional={
        "a": others,
        "other": others,
        "b": st.fixed_dictionaries({}, optional={"list": st.lists(scalars, max_size=2)}),
        "hooks": st.fixed_dictionaries({}, optional={"Stop": groups, "Use": groups}),
    },
)


def scattered(value, pick):
    """Write JSON with comments, trailing commas and space wherever they may go."""
    if isinstance(value, dict):
        items = [f"{json.dumps(key)}{pick(GAPS)}:{pick(GAPS)}{scattered(item, pick)}" for key, item in value.items()]
    elif isinstance(value, list):
        items = [scattered(item, pick) for item in value]
    else:
        return json.dumps(value, ensure_ascii=False)
    inside = ",".join(pick(GAPS) + item + pick(GAPS) for item in items) + "," * bool(items and pick([True, False]))
    return json.dumps(value)[0] + inside + pick(GAPS) + json.dumps(value)[-1]


def containers(config):
    """Yield those that the parts write in. One that was empty goes with mem's entries."""
    yield config
    for value in (config[key] for key in ("a", "b", "hooks") if key in config):
        yield from (value, *(each for each in value.values() if isinstance(each, list)))


def add_all(text):
    for part in PARTS:
        text = part.add(text)
    return text


@settings(max_examples=200)
@given(configs, st.integers(), st.booleans())
def test_any_layout_of_json_gains_the_entries_and_comes_back_byte_for_byte(config, seed, plain):
    pick = random.Random(seed).choice
    original = pick(GAPS) + scattered(config, pick) + pick(GAPS)
    if plain:
        original = json.dumps(config, indent=pick([None, 0, 4, "\t"]))
    assert Document(original).get(()) == config

    text = add_all(original)
    assert Document(text).get(()) == json.loads(add_all(json.dumps(config)))
    assert Document(text).get(("a",)) == config.get("a", {}) | {"mem": SERVER.entry}
    assert add_all(text) == text

    for part in reversed(PARTS):
        text = part.remove(text)
    if all(containers(config)):
        assert text == original
    assert not any(part.is_in(text) for part in PARTS)


def test_new_entries_follow_the_files_indent_and_line_ends_and_leave_a_comment_on_its_line():
    text = SERVER.add('{\r\n\t"z": 1 // one\r\n}\r\n')
    assert text == (
        '{\r\n\t"z": 1, // one\r\n\t"a": {\r\n\t\t"mem": {\r\n\t\t\t"command": "mem",\r\n\t\t\t"args": ["mcp"]\r\n'
        "\t\t}\r\n\t}\r\n}\r\n"
    )


def test_removing_an_entry_does_not_pull_its_neighbour_into_a_comment():
    text = '{"a": { // servers\n  "mem": {"command": "mem", "args": ["mcp"]}, "db": 1}}'
    assert Document(SERVER.remove(text)).get(()) == {"a": {"db": 1}}


def test_a_hook_that_shares_a_group_goes_alone():
    group = {"matcher": "Bash", "hooks": [{"command": "uv run mem hook"}, {"command": "postmem hook"}]}
    rest = PARTS[2].remove(json.dumps({"hooks": {"Use": [group]}}))
    assert json.loads(rest) == {"hooks": {"Use": [{"matcher": "Bash", "hooks": [{"command": "postmem hook"}]}]}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n"a": {}\n"b": 1}', "Line 3"),
        ('{"a": {}, "a": {}}', "appears twice"),
        ('{"a": {\n"b": 1, "b": 2}}', "Line 2 .* appears twice"),
        ('{"a": []}', "`a` is not an object"),
        ("[]", "top level"),
        ("{} /* open", "Extra data"),
        ("[" * 5000, "too deeply"),
        ('{"n": ' + "9" * 5000 + "}", "too long"),
        ('{"a": {"mem": {"command": "npx", "args": ["mem0"]}}}', "Another server"),
    ],
    ids=lambda value: value[:20],
)
def test_json_that_cannot_be_edited_is_refused_with_its_cause(text, cause):
    with pytest.raises(InvalidInputError, match=cause):
        SERVER.add(text)


def test_a_toml_server_is_removed_from_the_middle_with_its_subtables_and_without_the_next_comment():
    server = '[mcp_servers.mem]\ncommand = "mem"\nargs = [\n  "mcp",\n]\n\n[mcp_servers.mem.env]\nA = "1"\n\n'
    before, after = 'model = "x"\n\n', '# The database\n[mcp_servers.db]\ncommand = "db"\n'
    assert TomlServer({"command": "mem", "args": ["mcp"]}).remove(before + server + after) == before + after


TOML_PIECES = [
    'model = "x"',
    "# A comment",
    "",
    '[mcp_servers.db]\ncommand = "db"',
    '[a]\nb = [\n  ["c"],\n]',
    "[z] # end",
]


@given(st.lists(st.sampled_from(TOML_PIECES), unique=True), st.sampled_from(["\n", "\r\n"]), st.booleans())
def test_any_layout_of_toml_gains_the_entries_and_comes_back_byte_for_byte(pieces, end, last_end):
    original = ("\n".join(pieces) + ("\n" if last_end else "")).replace("\n", end)
    setting, server = TomlSetting("", "wait = 1"), TomlServer({"command": "mem", "args": ["mcp"]}, options={"a": [1]})
    text = server.add(setting.add(original))
    values, before = tomllib.loads(text), tomllib.loads(original)
    servers = before.get("mcp_servers", {}) | {"mem": {"command": "mem", "args": ["mcp"], "a": [1]}}
    assert values == before | {"wait": 1, "mcp_servers": servers}
    assert server.add(setting.add(text)) == text
    assert setting.remove(server.remove(text)) == original


@pytest.mark.parametrize(
    "text",
    [
        '[mcp_servers]\nmem = { command = "mem", args = ["mcp"] }\ndb.command = "db"\n',
        'mcp_servers.mem.command = "mem"\nmcp_servers.db.command = "db"\nmcp_servers.mem.args = ["mcp"]\n',
        '[mcp_servers."mem"]\ncommand = "mem"\nargs = ["mcp"]\n'
        '[mcp_servers.db]\ncommand = "db"\n[mcp_servers.mem.env]\nA = "1"',
    ],
    ids=["inline", "dotted", "scattered"],
)
def test_a_toml_server_in_another_spelling_is_upgraded_and_removed(text):
    server = TomlServer({"command": "mem", "args": ["mcp"]}, options={"a": [1]})
    wanted = tomllib.loads(text)
    wanted["mcp_servers"]["mem"]["a"] = [1]
    assert tomllib.loads(server.add(text)) == wanted
    assert tomllib.loads(server.remove(text)) == {"mcp_servers": {"db": {"command": "db"}}}


def test_a_toml_server_survives_a_windows_path():
    text = TomlServer({"command": "C:\\Users\\é\\mem.exe", "args": ["mcp"]}).add("")
    assert tomllib.loads(text)["mcp_servers"]["mem"] == {"command": "C:\\Users\\é\\mem.exe", "args": ["mcp"]}


@given(st.lists(st.sampled_from(["a", "# b", " ", "\n", "\n\n", "\r\n"])).map("".join))
def test_stripping_a_block_gives_back_the_text(text):
    marked = documents.with_block(text, "x", "one\ntwo")
    assert [block.body for block in documents.blocks_in(marked)] == ["one\ntwo"]
    assert documents.with_block(marked, "x", "one\ntwo") == marked
    assert documents.without_blocks(marked) == text


def test_a_block_is_replaced_in_place_and_other_blocks_stay():
    text = documents.with_block(documents.with_block("top\n", "x", "old"), "y", "other") + "\nbottom\n"
    assert documents.with_block(text, "x", "new") == text.replace("old", "new")
    assert documents.without_blocks(text, "x") == documents.with_block("top\n", "y", "other") + "\nbottom\n"


def test_marks_in_a_code_fence_or_in_a_body_are_not_blocks():
    example = "```\n<!-- mem:begin x -->\n```\n"
    assert documents.without_blocks(documents.with_block(example, "x", "<!-- mem:end x -->\n```\nrest")) == example


def test_a_mark_without_its_partner_is_refused_so_that_no_text_is_swallowed():
    with pytest.raises(InvalidInputError, match="line 2"):
        documents.with_block("top\n<!-- mem:begin x -->\nthe user's own text\n", "x", "new")
