import pytest

from memreplay.values.corrections import is_lasting

LASTING = [
    "no, never do that, I've told you before",
    "From now on, run the linter before you commit.",
    "we always squash before merging",
    "Never push to main.",
    "Looks fine. But please always add a changelog entry",
    "Two things:\n- never edit the generated client\n- fix the typo",
    "**Never** use `pip` here",
    "I’ve already told you that the tests need Postgres",
    "I said don't touch the lock file",
    "Didn't I tell you to use pnpm?",
    "how many times do I have to say it?",
    "You keep adding docstrings to tests",
    "stop using relative imports",
    "Don't ever run migrations against staging",
    "don't do that again",
    "Next time, ask before you delete a branch",
    "use UTC everywhere going forward",
    "Remember that the API is behind a VPN",
    "whenever you change the schema, write the types again",
    "we don't use mocks for the database",
    "No, we use uv, not poetry",
    "In this repo we keep SQL in .sql files",
    "that's not how we name branches",
    "I prefer early returns over nested ifs",
    "you should never need sudo for this",
    "make sure to always pass --frozen",
    "no, use pnpm not npm",
    "No, don't use raw SQL",
    "we only use squash merges",
    "we agreed that tests go next to the code",
    "you forgot the changelog again",
]
PASSING = [
    "",
    "continue",
    "no, the other file",
    "don't commit yet",
    "no, use the other branch",
    "no, don't use that one",
    "never mind, I found it",
    "Never seen that error before",
    "the callback never fires on Safari",
    "it always returns null",
    "the first run passes, always fails on the second",
    "we never called close() on the pool",
    "we never get a response from the server",
    "Should we always retry here?",
    "why do we never close the socket?",
    "always use the stub for now",
    "we may add Redis in the future",
    "how many times does the loop run?",
    "can you keep going",
    "In this project we need a login page",
    "stop the server",
    "I don't remember that file",
    'Change the banner to "Never share your password"',
    "What does this mean\n> Never call this from a signal handler.",
    "It prints:\n```\nwarning: never use eval\n```",
]


@pytest.mark.parametrize("prompt", LASTING)
def test_a_rule_or_a_repeated_correction_lasts(prompt):
    assert is_lasting(prompt)


@pytest.mark.parametrize("prompt", PASSING)
def test_steering_questions_bug_reports_and_pasted_text_do_not(prompt):
    assert not is_lasting(prompt)


def test_a_rule_is_found_after_a_long_paste():
    assert is_lasting("Traceback, line 1, no, no, " * 4000 + "\nFrom now on run the tests first.")
