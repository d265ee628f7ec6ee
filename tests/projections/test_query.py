import pytest

import memreplay


def test_the_views_have_their_documented_names(project):
    views = {view.name: view.columns for view in project.schema()}
    assert {"memories", "commands", "open_questions", "events", "conflicts", "problems"} <= views.keys()
    assert {"id", "type", "title", "key", "scope", *memreplay.FieldValues.__annotations__} <= views["memories"].keys()
    assert [project.query(f"FROM {name}").rows for name in views] == [[]] * len(views)


def test_search_is_a_table(project):
    project.save("note", "It's retrying")
    project.save("note", "Unrelated")
    assert project.query("SELECT 'é search(', title FROM Search( 'it''s retries' )").rows == [
        ("é search(", "It's retrying")
    ]
    with pytest.raises(memreplay.InvalidInputError, match="one quoted text"):
        project.query("FROM search('a' || 'b')")


@pytest.mark.parametrize(
    "sql", ["SELECT * FROM memories", "FROM memories", "SELECT m FROM memories m", "WITH a AS (FROM memories) FROM a"]
)
def test_git_state_is_there_however_it_is_asked_for(project, sql):
    project.save("note", "New")
    assert "uncommitted" in repr(project.query(sql).rows)


NOT_READS = [
    "DELETE FROM cache.memory",
    "SELECT 1; DELETE FROM cache.memory",
    "SET enable_external_access = true",
    "COPY (SELECT 1) TO '{out}'",
    "EXPLAIN ANALYZE COPY (SELECT 1) TO '{out}'",
    "ATTACH '{out}'",
    "INSTALL httpfs",
    "FROM read_text('{private}')",
    "FROM '{private}'",
    "FROM glob('*')",
    "FROM query('FROM read_csv(''{private}'')')",
    "FROM enable_logging(storage = 'file', storage_path = '{out}')",
    "FROM enable_logging(storage = 'stdout')",
    "WITH gone AS (DELETE FROM _searched RETURNING *) FROM gone",
    "WITH gone AS (DELETE FROM cache.memory RETURNING *) SELECT 1",
    "WITH out AS (COPY memories TO '{out}') FROM out",
    "WITH one AS (SELECT 'a', 'b') INSERT INTO _git_state FROM one",
    "EXPLAIN ANALYZE WITH new AS (INSERT INTO _git_state VALUES ('a', 'b') RETURNING *) FROM new",
    "EXPLAIN ANALYZE DELETE FROM _searched",
    "EXPLAIN (ANALYZE, FORMAT json) /* SELECT */ CREATE TEMPORARY TABLE t AS SELECT 1",
    "EXPLAIN ANALYZE SET VARIABLE v = 1",
    "CREATE TEMPORARY TABLE t AS PIVOT memories ON type",
    "SELEC 1",
    "",
]


def test_a_query_can_only_read_the_views(project, tmp_path, subtests):
    project.save("note", "Stays")
    (private := tmp_path / "private.csv").write_text("a\n1\n")
    for sql in NOT_READS:
        with subtests.test(sql), pytest.raises(memreplay.InvalidInputError):
            project.query(sql.format(private=private, out=tmp_path / "out"))
    assert (project.count(), (tmp_path / "out").exists()) == (1, False)


@pytest.mark.parametrize(
    "sql",
    [
        "EXPLAIN PIVOT memories ON type;",
        "explain analyze (SELECT 1 FROM search('a'))",
        "explain analyze PIVOT memories ON type",
        "-- Why?\nEXPLAIN (ANALYZE, FORMAT json) FROM memories",
    ],
)
def test_a_query_can_be_explained(project, sql):
    project.save("note", "A")
    assert project.query(sql).columns == ["explain_key", "explain_value"]


def test_a_pivot_finds_its_own_columns(project):
    project.save("note", "One")
    project.save("todo", "Two")
    pivot = "PIVOT memories ON type USING count(*) GROUP BY scope"
    for sql in (pivot, f"WITH counts AS ({pivot}) FROM counts"):
        assert project.query(sql).dicts() == [{"scope": "project", "note": 1, "todo": 1}]


def test_a_value_beyond_python_is_an_error_of_the_query(project):
    with pytest.raises(memreplay.InvalidInputError, match="Cast it"):
        project.query("SELECT INTERVAL 2000000000 MONTH")


def test_files_can_be_allowed(project, tmp_path):
    project.save("note", "Out and back")
    project.query(f"COPY (FROM memories) TO '{tmp_path}/m.parquet'", allow_files=True)
    assert project.query(f"SELECT title FROM '{tmp_path}/m.parquet'", allow_files=True).rows == [("Out and back",)]


def test_a_limited_query_gives_its_first_rows_or_its_own_error(repo, project):
    project.save("note", "Héron", created="2026-01-02")
    limits = memreplay.Limits(seconds=60, megabytes=64, rows=3)
    sql = "SELECT title, created, git_state, 1.5 FROM search('heron')"
    assert project.query(sql, limits=limits) == project.query(sql)
    repo.commit()
    table = project.at("HEAD").query("FROM range(10_000_000_000)", limits=limits)
    assert (table.rows, table.truncated) == ([(0,), (1,), (2,)], True)
    with pytest.raises(memreplay.InvalidInputError, match="Bad SQL") as raised:
        project.query("FROM nowhere", limits=limits)
    assert raised.value.fix.startswith("The views are")


@pytest.mark.parametrize(
    ("sql", "seconds", "said"),
    [
        ("SELECT sleep_ms(600_000)", 0.5, "time limit"),
        ("SELECT sum(hash(range)) FROM range(1_000_000_000_000)", 0.5, "time limit"),
        ("SELECT list(range) FROM range(100_000_000)", 60, "memory limit"),
        ("SELECT length(repeat('x', 1_000_000_000))", 60, "memory limit"),
        ("SELECT repeat('x', 3_000_000) || range FROM range(3)", 60, "result is over 8 MB"),
    ],
)
def test_limits_hold_whatever_the_query_does(project, sql, seconds, said):
    with pytest.raises(memreplay.InvalidInputError, match=said):
        project.query(sql, limits=memreplay.Limits(seconds, megabytes=64, rows=3))


def test_the_three_formats(repo, project):
    project.save("note", '=SUM(A1), "x"\x1b[31m', created="2026-01-02")
    sql = "SELECT title, created, tags, 1.5 AS n, 2 AS n, NULL AS nothing FROM memories"
    assert repo.mem("query", sql, "--format", "json").json == [
        {
            "title": '=SUM(A1), "x"\x1b[31m',
            "created": "2026-01-02T00:00:00Z",
            "tags": [],
            "n": 1.5,
            "n_1": 2,
            "nothing": None,
        }
    ]
    assert (
        repo.mem("query", sql, "--format", "csv").out.splitlines()[1]
        == '"\'=SUM(A1), ""x""",2026-01-02T00:00:00Z,[],1.5,2,'
    )
    assert (
        repo.mem("query", "SELECT title, 1 AS n FROM memories").out
        == 'title          n\n-------------  -\n=SUM(A1), "x"  1\n'
    )
