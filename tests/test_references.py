import re
import runpy
from pathlib import Path

import memreplay

ROOT = Path(__file__).parents[1]


def test_the_generated_references_are_current():
    for name, text in runpy.run_path(str(ROOT / "docs" / "generate.py"))["pages"]().items():
        assert (ROOT / "docs" / name).read_text(encoding="utf-8") == text, "run `make docs`"


def test_the_python_page_names_the_whole_public_api():
    named = set(re.findall(r"`(?:memreplay\.)?(\w+)", (ROOT / "docs" / "python.md").read_text(encoding="utf-8")))
    assert {*memreplay.__all__, *(name for name in vars(memreplay.Project) if name[0] != "_")} - named == set()


def test_every_link_between_pages_leads_to_a_file_and_a_heading():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for path, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            if heading:
                found = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
                assert heading in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in found], page.name
