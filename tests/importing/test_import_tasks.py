"""The commands that a repository's task runners and workflows define."""

import json

import pytest

from memreplay.importing.discovery import discover, survey


def commands(repo, project, files):
    for name, text in files.items():
        repo.write(name, text)
    result = project.import_files(repo.path, dry_run=True)
    assert result.problems == []
    return [entry.title for entry in result.preview]


def package(**scripts):
    return json.dumps({"scripts": scripts})


def workflow(on, *steps):
    return json.dumps({"on": on, "jobs": {"one": {"steps": list(steps)}}})


@pytest.mark.parametrize(
    "recipe",
    [
        "npm publish",
        "docker buildx build --push .",
        "git push --tags",
        "$(KUBECTL) apply -f k8s",
        "aws s3 sync site s3://ferry",
        "rsync -a site/ harbour:/srv",
        "./scripts/deploy_site.sh",
        "$(MAKE) far",
        "npm run out",
        "echo a \\\n\t  && cargo publish",
    ],
)
def test_nothing_that_ships_is_offered_however_it_gets_there(repo, project, recipe):
    files = {
        "Makefile": f"check:\n\t{recipe}\nci: check\nfar: farther\nfarther:\n\tuv publish\n"
        "build:\n\tcargo build --release\n",
        "package.json": package(out="semantic-release"),
        ".github/workflows/ci.yml": workflow("push", {"run": "make ci"}),
    }
    assert commands(repo, project, files) == ["make build"]


@pytest.mark.parametrize(
    ("lock", "expected"),
    [("package-lock.json", "npm test"), ("yarn.lock", "yarn test"), ("bun.lock", "bun run test")],
)
def test_the_lock_file_above_a_package_names_its_manager(repo, project, lock, expected):
    scripts = package(**{"test": "jest", "test; rm -rf x": "jest"})
    assert commands(repo, project, {lock: "", "apps/web/package.json": scripts}) == [expected]


def test_only_the_checks_of_changes_to_this_project_come_from_workflows(repo, project):
    other = {"uses": "actions/checkout@v4", "with": {"repository": "harbour/gates"}}
    files = {
        "tag.yml": workflow({"push": {"tags": ["*"]}}, {"run": "pytest tag"}),
        "night.yml": workflow("schedule", {"run": "pytest night"}),
        "other.yml": workflow("push", other, {"run": "pytest other"}),
        "pull.yml": workflow(["pull_request"], {"run": "npm ci\ntest -f a\nmkdir tests\ncargo clippy # strict"}),
    }
    assert commands(repo, project, {f".github/workflows/{name}": text for name, text in files.items()}) == [
        "cargo clippy"
    ]


def test_asking_to_run_the_tests_finds_the_test_command(repo, project):
    repo.write("uv.lock", "")
    repo.write(
        "pyproject.toml",
        '[dependency-groups]\ndev = ["tox"]\n[tool.tox.env_run_base]\ncommands = [["pytest", {replace = "posargs"}]]\n'
        '[tool.tox.env.stress]\ndescription = "stress tests for races"\n'
        '[tool.tox.env.style]\ndescription = "run all hooks"\ncommands = [["pre-commit", "run"]]\n',
    )
    project.import_files(repo.path)
    assert repo.mem("search", "run the tests", "--json").json[0]["title"] == "uv run tox -e py"


def purposes(repo, project, name, text):
    repo.write(name, text)
    project.import_files(repo.path)
    return {memory.title: memory.purpose for memory in project.memories()}


def test_a_crowd_of_test_scripts_does_not_bury_the_main_one(repo, project):
    scripts = {f"test:{part}": f"npm run build && borp test/{part}" for part in ("h2", "cache", "wpt", "tdd", "unit")}
    scripts |= {"test": "borp", "bench": 'echo "Error: they have moved" && exit 1'}
    assert purposes(repo, project, "package.json", package(**scripts)).keys() == {"npm test", "npm run test:unit"}
    assert "`npm test`" in project.context("run the tests").text


def test_tox_is_read_by_factors_and_without_its_substitutions(repo, project):
    text = """
[testenv]
commands =
    tests: pytest {posargs:{env:MORE:}}
    mypy: mypy src
[testenv:docs-{build,links}]
commands =
    build: sphinx-build docs \\
        {envtmpdir}{/}html
    !build: sphinx-build -b linkcheck docs
[testenv:docs-logos]
description = fetch the logos under `{basepython}`
commands = python logos.py
"""
    assert purposes(repo, project, "tox.ini", text) == {
        "tox": "Run the tests (the main test suite): every environment",
        "tox -e docs-build": "Build the documentation: sphinx-build docs html",
        "tox -e docs-links": "Build the documentation: sphinx-build -b linkcheck docs",
        "tox -e docs-logos": "fetch the logos",
    }


def test_installing_a_runner_and_using_another_jobs_files_are_no_checks(repo, project):
    runs = [{"run": each} for each in ("pip install tox", "pip install --group tox", "uvx tox")]
    later = [{"uses": "actions/download-artifact@v4"}, {"run": "coverage report"}]
    assert commands(repo, project, {".github/workflows/ci.yml": workflow("push", *runs, *later)}) == ["uvx tox"]


def test_samples_and_a_crowd_of_packages_are_left_out_unless_named(repo, project):
    files = {f"packages/p{number}/package.json": package(test="jest") for number in range(31)}
    files |= {"package.json": package(lint="eslint ."), "examples/Makefile": "test:\n\tpytest\n"}
    assert commands(repo, project, files) == ["npm run lint"]
    assert project.import_files(repo.path / "packages/p7/package.json").created == 1


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("package.json", "Not JSON"),
        ("tox.ini", "Not an INI file"),
        ("tox.toml", "Not TOML"),
        ("noxfile.py", "Not Python"),
        (".github/workflows/a.yml", "Not YAML"),
    ],
)
def test_a_broken_file_is_named_and_costs_only_itself(repo, project, name, cause):
    repo.write(name, "{[\n")
    repo.write("Makefile", "test:\n\tpytest\n")
    result = project.import_files(repo.path)
    assert (result.created, [(each.file, each.cause[: len(cause)]) for each in result.problems]) == (1, [(name, cause)])


def test_a_survey_says_what_is_yet_to_be_imported(repo, project):
    repo.write("AGENTS.md", "- Never round twice.\n- Test: `make test`\n")
    repo.write("Makefile", "test:\n\tpytest\n")
    repo.write("package.json", package(lint="eslint ."))
    found = survey(project.store)
    assert found.text == "Found 2 commands and 1 rule in AGENTS.md, Makefile and package.json."
    assert found.found == discover(project.store) and repo.log_files() == []
    assert project.import_files(*found.paths).created == 3
    assert survey(project.store).paths == []
