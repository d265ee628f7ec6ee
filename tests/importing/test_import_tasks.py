"""The commands that a repository's task runners define."""

import json

import pytest


def commands(repo, project, files):
    for name, text in files.items():
        repo.write(name, text)
    result = project.import_files(repo.path, dry_run=True)
    assert result.problems == []
    return [entry.title for entry in result.preview]


def package(**scripts):
    return json.dumps({"scripts": scripts})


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
    }
    assert commands(repo, project, files) == ["make build"]


@pytest.mark.parametrize(
    ("lock", "expected"),
    [("package-lock.json", "npm test"), ("yarn.lock", "yarn test"), ("bun.lock", "bun run test")],
)
def test_the_lock_file_above_a_package_names_its_manager(repo, project, lock, expected):
    scripts = package(**{"test": "jest", "test; rm -rf x": "jest"})
    assert commands(repo, project, {lock: "", "apps/web/package.json": scripts}) == [expected]


def purposes(repo, project, name, text):
    repo.write(name, text)
    project.import_files(repo.path)
    return {memory.title: memory.purpose for memory in project.memories()}


def test_a_crowd_of_test_scripts_does_not_bury_the_main_one(repo, project):
    scripts = {f"test:{part}": f"npm run build && borp test/{part}" for part in ("h2", "cache", "wpt", "tdd", "unit")}
    scripts |= {"test": "borp", "bench": 'echo "Error: they have moved" && exit 1'}
    assert purposes(repo, project, "package.json", package(**scripts)).keys() == {"npm test"}
    assert "`npm test`" in project.context("run the tests").text


def test_samples_and_a_crowd_of_packages_are_left_out_unless_named(repo, project):
    files = {f"packages/p{number}/package.json": package(test="jest") for number in range(31)}
    files |= {"package.json": package(lint="eslint ."), "examples/Makefile": "test:\n\tpytest\n"}
    assert commands(repo, project, files) == ["npm run lint"]
    assert project.import_files(repo.path / "packages/p7/package.json").created == 1


def test_a_broken_file_is_named_and_costs_only_itself(repo, project):
    repo.write("package.json", "{[\n")
    repo.write("Makefile", "test:\n\tpytest\n")
    result = project.import_files(repo.path)
    assert (result.created, [(each.file, each.cause[:8]) for each in result.problems]) == (
        1,
        [("package.json", "Not JSON")],
    )


def test_init_offers_what_is_yet_to_be_imported_and_no_client_loads(repo, project):
    for name in ("AGENTS.md", "web/CLAUDE.md", ".cursor/rules/a.mdc", ".clinerules"):
        repo.write(name, f"- Never round twice, says {name}.\n")
    repo.write("Makefile", "test:\n\tpytest\n")
    started = repo.mem("init", "--no-setup", "--json").json
    assert started["offer"] == "Found something to import in .clinerules, Makefile." and repo.log_files() == []
    assert project.import_files(*started["offered"]).created == 2
    assert repo.mem("init", "--no-setup", "--json").json["offered"] == []


def test_a_chore_is_left_out_though_it_is_named_like_a_check_or_described(repo, project):
    makefile = "test:\n\tpytest\nclean-build:\n\trm -rf build\ndb-drop: ## Drop it\n\tdropdb app\ndev:\n\tflask run\n"
    assert purposes(repo, project, "Makefile", makefile).keys() == {"make test"}
