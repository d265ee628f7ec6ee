"""A program written against a release keeps working: nothing that a release offered may go or change its shape."""

from pathlib import Path

import surface

RELEASES = sorted((Path(__file__).parents[1] / "fixtures" / "surface").glob("*.txt"))


def test_everything_that_was_released_is_still_there(repo):
    released = {fact for release in RELEASES for fact in release.read_text(encoding="utf-8").splitlines()}
    assert {fact.split()[0] for fact in released} == {"python", "flag", "tool", "resource", "view", "route", "json"}
    assert sorted(released - {fact for part in surface.PARTS for fact in part(repo.path)}) == []
