"""The parsers that mem has of its own, given random sequences of the pieces that they care about.

The suite makes a quick seeded run. `python tests/test_fuzzing.py NAME SECONDS` makes a long one, which also repeats
pieces to look for time that grows faster than the input.
"""

import json
import random
import re
import sys
import time

import pytest
from globs import regex_covers

from eventlog.errors import MemError
from memreplay.clients import jsonc
from memreplay.shell import effects, parse, safe_to_keep
from memreplay.text.sanitise import for_model, one_line, plain
from memreplay.text.secrets import redact
from memreplay.triggers import match
from memreplay.triggers.match import PLACES, Phrase
from projections import citations

RANDOM = "".join(random.Random(0).choices("abcdefghjkmnpqrstuvwxyzABCDEFGHJKMNPQRSTUVWXYZ23456789", k=36))
COMMON = [*" \n\t\"'`\\/.,:;=-_*#$@%&|<>()[]{}a1Zéİ\0\r\u2028\ud800", "  ", "--", "..", "密码", "\x1b[0m", "\u200d"]


def redaction(text):
    once, kinds = redact(text)
    assert redact(once) == (once, set())
    assert (once != text) == bool(kinds)


def plain_text(text):
    line = one_line(text)
    assert one_line(line) == line and len(line.splitlines()) <= 1
    assert not re.search("[\0\x1b\x9b\u202e\U000e0041\ud800]", plain(text))
    shown = for_model(line)
    assert shown.replace("‹", "<") == line
    assert not re.search(r"(?<!<)</?system(-reminder)?>", shown.replace("\u200d", ""))


def shell_steps(text):
    steps = parse.steps(text)
    assert all(step.words or step.target for step in steps)
    for passed in (True, False):
        assert all(check and folder for check, folder in effects.checks_in(steps, passed, "/p"))
    safe_to_keep.may_keep(text[:300])
    effects.reads(steps)
    effects.changes(steps)
    for bans in (True, False):
        phrase = Phrase("a", text[:300], bans, list(PLACES), [], [], [])
        match.keys_of(phrase)
        match.in_command(phrase, steps)
        match.in_change(phrase, "a.py", "", text)


def json_with_comments(text):
    """What is read agrees with `json`, and an edit that is taken back leaves the same value."""
    for whole in (text, f'{{"a": [{text}]}}', f'{{"a": 1{text}}}'):
        try:
            document = jsonc.Document(whole)
        except MemError:
            if whole.count("[") + whole.count("{") < 100:
                with pytest.raises(ValueError):
                    json.loads(whole, object_pairs_hook=distinct_keys)
            continue
        before = document.get(())
        if isinstance(before, dict) and "new" not in before:
            document.append(("new", "list"), {"b": 1})
            assert document.get(()) == before | {"new": {"list": [{"b": 1}]}}
            document.delete(("new",))
            assert document.get(()) == before
            for key in before:
                document.delete((key,))
            assert document.get(()) == {}


def distinct_keys(pairs):
    if len(dict(pairs)) < len(pairs):
        raise ValueError
    return dict(pairs)


def cited_paths(text):
    path, lines = citations.split_lines(text)
    assert text.startswith(path) and bool(lines or citations.cited_name(text)) == (path != text)
    assert citations.is_glob(path) or citations.covers(text, path)
    for file in ("a", "src/a.py", "src/src/b/a1.py", path[:40]):
        covered = citations.covers(text, file)
        if citations.is_glob(path) and len(path) < 30 and file.isprintable():  # Python's engine backtracks on more
            assert covered == regex_covers(path, file)


TARGETS = {
    "redaction": (
        redaction,
        "password|PASSWORD|DB_PW|token|secret|api_key|KEY|pass| is |: | = |Bearer |Authorization: |://|curl| -u | -p"
        f"|mysql|--password|value|hunter2|ghp_|sk_|eyJ|{RANDOM}|{RANDOM[:14]}|[REDACTED:|[REDACTED:secret]|&quot;|${{"
        "|\\033[1m|\x1b]8;;|\x07|-----BEGIN PRIVATE KEY-----|-----END |echo |-stdin|</|login |,password\n|@tcp(| for ",
    ),
    "plain": (
        plain_text,
        "<|</|system|-reminder|user|_context| role=|\x1b|\x1b[|\x1b]|\x9b|\x07|\u202e|\u200f|\ufe0f"
        "|\U000e0041|א|🏴|\x85",
    ),
    "jsonc": (
        json_with_comments,
        '{|}|[|]|,|:|"a"|"b":|,"c":2|1|null|// c\n|//|/* c */|/*|*/|\n|\r\n|\n  |\ufeff|1e9|"\\u',
    ),
    "citations": (cited_paths, "src/|**/|**|*|?|{a,b}|{|}|,|.py|:10|-30|::|#L5|[id]|٣|file://"),
    "shell": (
        shell_steps,
        "pytest|npm |run |test|make |cd |env |uv run |python |-m |-x |A=1 |A=|export "
        "|source | && |2>&1|>/dev/null|sed |-C |cat |head |-n |-i |1,5p|<<E|\nE\n|bash -c |tee |echo ",
    ),
}


def pieces_of(name):
    return TARGETS[name][1].split("|") * 3 + COMMON


@pytest.mark.parametrize("name", TARGETS)
def test_no_text_breaks_a_parser(name):
    rng, pieces = random.Random(1), pieces_of(name)
    for _ in range(1000):
        TARGETS[name][0]("".join(rng.choices(pieces, k=rng.randint(1, 16))))


def cpu_seconds(check, text):
    start = time.process_time()
    check(text)
    return time.process_time() - start


def fuzz(name, seconds):
    check, pieces, rng, tried = TARGETS[name][0], pieces_of(name), random.Random(), 0
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        tried += 1
        head, unit, tail = ("".join(rng.choices(pieces, k=rng.randint(1, most))) for most in (8, 4, 8))
        try:
            check(head + unit + tail)
            if tried % 20 == 0:
                small, large = (head + unit * (size // len(unit)) + tail for size in (2000, 16000))
                if (first := cpu_seconds(check, small)) > 0.001 and (last := cpu_seconds(check, large)) > 24 * first:
                    print(f"slow, {first:.3f} s then {last:.3f} s: {head!a} + {unit!a} * N + {tail!a}", flush=True)
        except Exception as error:
            print(f"{type(error).__name__}: {head!a} + {unit!a} + {tail!a}", flush=True)
    print(f"{name}: {tried:,} inputs")


if __name__ == "__main__":
    fuzz(sys.argv[1], float(sys.argv[2]))
