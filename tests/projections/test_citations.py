import pytest
from globs import regex_covers
from hypothesis import given, settings
from hypothesis import strategies as st

from memreplay.staleness.symbols import span_of
from projections.citations import covers, is_glob


def test_a_glob_covers_what_its_regex_matches():
    pieces = st.sampled_from(["a", "b", "/", "*", "**", "**/", "?", "{a,b*}", "{", "}", "[a]", ".", "{a}"])

    @settings(max_examples=300)
    @given(st.lists(pieces, min_size=1, max_size=5).map("".join).filter(is_glob), st.text("ab/.{", max_size=6))
    def check(glob, path):
        assert covers(glob, path) == regex_covers(glob, path)

    check()


@pytest.mark.parametrize(
    ("name", "code", "span"),
    [
        ("take", "take()\n\nasync def take(\n    a,\n):\n    pass\n\nx = 1", (3, 6)),
        ("B.go", "class A:\n  def go(s): pass\nclass B:\n  def go(s):\n    pass", (4, 5)),
        ("Take", "// Take takes.\nfunc (p *Pool) Take() int {\n\treturn 1\n}\nfunc x() {}", (2, 4)),
        ("take", "export const take = () => {\n  go()\n}\n", (1, 3)),
        ("Pool::take", "impl Pool {\n    pub(crate) fn take(&self) {\n    }\n}", (2, 3)),
        ("take", "int take(void);\nstatic int *take(int a)\n{\n  return 0;\n}", (2, 5)),
        ("Setup", "# A\n## Setup\ntext\n### More\ntext\n## Use", (2, 5)),
        ("take", "x = take(1)\nretake = 2", None),
    ],
)
def test_a_cited_name_is_found_where_it_is_defined(name, code, span):
    assert span_of(name, code.split("\n")) == span
