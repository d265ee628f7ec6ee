"""What the history has to teach: reverts, fixes that explain a cause, and the files that need fixing most."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from eventlog import git
from eventlog.errors import StorageError
from memreplay.reading.seeding.files import is_code, is_product
from memreplay.reading.seeding.quoting import named, quoted, varied
from memreplay.store.store import Store

MOST_COMMITS, MOST_FIXES, MOST_REVERTS = 50_000, 4000, 500  # the newest of each
_WIDEST_FIX = 12  # files; a wider commit is a sweep
_JUDGED = 2000  # characters of a message
_IN_BULK = git.OFFLINE | {"GIT_FLUSH": "0"}  # else git writes to a pipe a commit at a time

_REVERT = re.compile(r"(?i)(?:\S{1,30}: )?(?:partial(?:ly)? )?(?:revert|back(?:ed)? ?out|roll ?back)\b")
_UNDONE = re.compile(r'(?i)^(?:revert|reapply):? "(.+)"')
_FIX = re.compile(
    r"\b(?:(?:hot|bug)?fix(?:e[sd])?|bug|regress\w+|crash\w*|leaks?|race|deadlock|hangs?|flaky|work ?around"
    r"|avoid|prevent|broke\w*)\b"
)
_COSMETIC = re.compile(
    r"\b(?:typos?|spelling|grammar|whitespace|formatting|indent\w*|comments?|links?|docs?|warnings?)\b"
)
# Each kind of wording counts once. A cause is needed; the others suggest that the next change could repeat the fault.
_CAUSE = re.compile(
    r"\b(?:because|caus(?:e[sd]?|ing)|due to|turn(?:s|ed) out|otherwise|(?:led|leads?|leading) to|result(?:ed|ing) in"
    r"|the (?:problem|reason|culprit) (?:is|was))\b",
    re.IGNORECASE,
)
_LESSONS = [
    re.compile(pattern)
    for pattern in (
        r"\b(?:root cause|turn(?:s|ed) out|because|the (?:problem|reason|culprit) (?:is|was))\b",
        r"\b(?:must|never|always|cannot|can't|not (?:safe|allowed|guaranteed?))\b",
        r"\b(?:assum\w+|silently|unexpected\w*|surprising\w*|subtle|unlike|undocumented)\b",
        r"\b(?:does ?n[o']t|do ?n[o']t) (?:support|work|guarantee|allow|handle|set|return)\b",
        r"\b(?:crash\w*|corrupt\w*|deadlock\w*|race|hangs?|data loss|use.after.free|outage|regress\w+)\b",
    )
]
_BOILERPLATE = re.compile(
    r"(?im)^[ \t]*(?:(?:[\w-]{1,30}-(?:by|to|id|on)|cc|link|bug|refs?):.*|\(cherry picked from.*"
    r"|(?:closes|fixes|resolves|reverts|follow-up to):? \S*[ \t]*$)"
    r"|^```(?s:.*?)(?:^```|\Z)"
    r"|\bthis reverts commit\s+(?:[0-9a-f]{7,64}\b\s*)?(?:\(#?\d*\))?[.,]?"
)


class Commit(NamedTuple):
    """`files` are those that it changed and the project still has."""

    id: str
    date: str
    subject: str
    body: str
    files: Sequence[str] = ()


class History(NamedTuple):
    """Each list has the newest first. `length` counts the commits that were read."""

    length: int = 0
    fixes: Sequence[Commit] = ()
    reverts: Sequence[Commit] = ()


def read(store: Store, present: Collection[str]) -> History:
    """Messages are cheap to read and files are not, so only the commits of interest are compared with their parents."""
    if not store.worktree.head():
        return History()
    try:
        log = _log(store)
    except StorageError as error:
        store.warn(f"The history is left out. {error.problem}")
        return History()
    fixes, undoing = list(islice(filter(_is_fix, log), MOST_FIXES)), list(islice(_lasting_reverts(log), MOST_REVERTS))
    at_top = store.places.root == store.places.top
    try:
        changed = _changed(store, [*fixes, *undoing])
    except StorageError as error:  # a treeless clone
        store.warn(f"Fixes are left out, since this clone lacks the files of its commits. {error.problem}")
        return History(len(log), (), undoing if at_top else ())

    def placed(commit: Commit) -> Commit:
        return commit._replace(files=[file for file in changed[commit.id] if file in present])

    fixes = [placed(commit) for commit in fixes if 0 < len(changed.get(commit.id, ())) <= _WIDEST_FIX]
    return History(
        len(log),
        [commit for commit in fixes if any(map(is_product, commit.files))],
        [placed(commit) for commit in undoing if commit.id in changed],
    )


def _log(store: Store) -> list[Commit]:
    """A commit without a parent is left out: at the edge of a shallow clone it would seem to add every file."""
    options = ("--no-merges", "--min-parents=1", f"--max-count={MOST_COMMITS}", "--format=%H %cs%n%B")
    commits = []
    for record in git.run(store.root, "log", "-z", *options, "HEAD", "--", env=_IN_BULK).split(b"\0")[:-1]:
        stamp, _, message = record.decode(errors="replace").partition("\n")
        id, _, date = stamp.partition(" ")
        subject, _, body = message.strip().partition("\n")
        commits.append(Commit(id, date, subject.strip(), body))
    return commits


def _changed(store: Store, commits: Sequence[Commit]) -> dict[str, list[str]]:
    """Return the files of each commit that touches the project. This needs trees, but no file's content."""
    ids = "".join(f"{commit.id}\n" for commit in commits).encode()
    options = ("--stdin", "-r", "-z", "--name-only", "--no-renames", "--relative", "--format=%x00%H")
    output = os.fsdecode(git.run(store.root, "diff-tree", *options, "--", ".", stdin=ids, env=_IN_BULK))
    records = (record.partition("\0\n") for record in output.strip("\0").split("\0\0"))
    return {id: names.split("\0") for id, _, names in records if names}


def _is_revert(commit: Commit) -> bool:
    return bool(_REVERT.match(commit.subject)) or "This reverts commit" in commit.body


def _is_fix(commit: Commit) -> bool:
    subject = commit.subject.lower()
    says_so = _FIX.search(subject) or any(words in commit.body for words in ("Fixes", "egression", "Reported-by"))
    return bool(says_so) and not _COSMETIC.search(subject) and not _is_revert(commit)


def _lasting_reverts(log: Sequence[Commit]) -> Iterator[Commit]:
    """A revert teaches nothing if the change was made again afterwards, and nor does the commit that did so."""
    later: set[str] = set()
    for commit in log:
        subject = commit.subject
        if _is_revert(commit):
            undone = match[1] if (match := _UNDONE.match(subject)) else ""
            if subject.startswith("Reapply ") or _UNDONE.match(undone):
                subject = _UNDONE.sub(r"\1", undone, count=1)
            elif not undone or undone not in later:
                yield commit
        later.add(subject)


def reverts(history: History) -> Iterator[str]:
    """Those that give a reason come first, and of them those that changed the product."""
    scored = []
    for commit in history.reverts:
        reason = _said(commit)[:_JUDGED]
        score = min(len(reason.split()), 20) / 10 + bool(_CAUSE.search(reason)) / 2
        score += 1.5 if any(map(is_product, commit.files)) else 0
        scored.append((score if reason else 0, _main_file(commit), commit))
    return map(_line, varied(scored))


def causes(history: History) -> Iterator[str]:
    """A long message has more of any wording, and an old fix is likelier to be about code that has gone."""
    scored = []
    for age, commit in enumerate(history.fixes):
        if _CAUSE.search(commit.body, 0, _JUDGED) and _CAUSE.search(said := _said(commit)[:_JUDGED]):
            text = " ".join(said.lower().split())
            score = 1 + sum(bool(lesson.search(text)) for lesson in _LESSONS)
            scored.append((score / (1 + len(text) / 1000 + age / len(history.fixes)), _main_file(commit), commit))
    return map(_line, varied(scored))


def fix_counts(history: History) -> Counter[str]:
    return Counter(file for commit in history.fixes for file in commit.files if is_product(file))


def _said(commit: Commit) -> str:
    return _BOILERPLATE.sub("", commit.body).strip()


def _main_file(commit: Commit) -> str:
    return next(filter(is_code, commit.files), commit.id)


def _line(commit: Commit) -> str:
    said = quoted(_said(commit), 380, _CAUSE.search) or "No reason is given."
    files = f" ({named(sorted(commit.files, key=is_code, reverse=True))})" if commit.files else ""
    return f"{commit.id[:9]} {commit.date} {quoted(commit.subject, 120)} — {said}{files}"
