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


@pytest.mark.parametrize(
    "sql",
    [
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
        "SELEC 1",
        "",
    ],
)
def test_a_query_can_only_read_the_views(project, tmp_path, sql):
    project.save("note", "Stays")
    (private := tmp_path / "private.csv").write_text("a\n1\n")
    with pytest.raises(memreplay.InvalidInputError):
        project.query(sql.format(private=private, out=tmp_path / "out"))
    assert (project.count(), (tmp_path / "out").exists()) == (1, False)


def test_files_can_be_allowed(project, tmp_path):
    project.save("note", "Out and back")
    project.query(f"COPY (FROM memories) TO '{tmp_path}/m.parquet'", allow_files=True)
    assert project.query(f"SELECT title FROM '{tmp_path}/m.parquet'", allow_files=True).rows == [("Out and back",)]


def test_limits_bound_rows_time_and_memory(project):
    limits = memreplay.Limits(seconds=0.3, megabytes=64, rows=3)
    table = project.query("FROM range(10_000_000_000)", limits=limits)
    assert (table.rows, table.truncated) == ([(0,), (1,), (2,)], True)
    with pytest.raises(memreplay.InvalidInputError, match="time limit"):
        project.query("SELECT sum(hash(range)) FROM range(1_000_000_000_000)", limits=limits)
    with pytest.raises(memreplay.InvalidInputError, match="memory limit"):
        project.query("SELECT list(range) FROM range(100_000_000)", limits=memreplay.Limits(60, 64, 3))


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
