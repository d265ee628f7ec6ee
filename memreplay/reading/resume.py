"""Where work stands: the branch, the last handoff and what is still open, and how much memory there is."""

from collections import Counter
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from typing import Any, TypeVar

import msgspec

from eventlog import git
from eventlog.errors import StorageError
from eventlog.events import TYPES
from memreplay.context.pack import UNLIMITED, Page
from memreplay.folder import updating
from memreplay.folder.survey import summary
from memreplay.reading import usage
from memreplay.reading.usage import Tally
from memreplay.repository import recovery
from memreplay.staleness.anchors import with_staleness
from memreplay.store.store import Store
from memreplay.text.lines import entry
from memreplay.text.sanitise import clip, counted, first_few, for_model, one_line
from projections import queries
from projections.cache import Snapshot
from projections.database import sql
from projections.memory import Memory
from projections.queries import UNSETTLED, Selection

T = TypeVar("T")
MOST_ITEMS = 7
_HANDOFF_DETAIL = 400
_MOST_LOST = 3
_LOST = "Written here, now on no branch (`mem recover ID` restores one; `--dismiss` lets it go)"

DAYS, _LATELY = 90, 7
_AGENTS = ("mcp", "hook")


class Resume(msgspec.Struct, frozen=True):
    """Each list has at most seven memories; `more` counts the rest of each.

    `conflicts` counts the disputed fields, `lost` is what is on no branch, and `handed_off` is when the handoff
    was last saved. `calls` counts those held, repeated and changed in the last week.
    """

    branch: str | None
    uncommitted: list[str]
    handoff: Memory | None
    attention: list[Memory]
    todos: list[Memory]
    decisions: list[Memory]
    questions: list[Memory]
    more: dict[str, int]
    conflicts: int
    lost: list[recovery.Missing] = []
    text: str = ""
    handed_off: datetime | None = None
    calls: Tally = Tally()


# The name of each list, its heading and its type.
_LISTS = (
    ("attention", "Needs attention", "attention"),
    ("todos", "Todos", "todo"),
    ("decisions", "Unsettled decisions", "decision"),
    ("questions", "Open questions", "open_question"),
)


def resume(store: Store) -> Resume:
    """Return where work stands."""
    found, uncommitted, page = gathered(store), _from_git(store, _uncommitted), Page(UNLIMITED, header="")
    if store.places.top:
        where = f"branch {found.branch}" if found.branch else "a detached HEAD"
        changes = (
            f"uncommitted changes to {first_few(uncommitted)}" if uncommitted else "no uncommitted changes to the code"
        )
        page.say(for_model(one_line(f"On {where}, with {changes}.")))
    if not (found.conflicts or found.handoff or any(getattr(found, name) for name, *_ in _LISTS)):
        page.say("No handoff, and nothing is open.")
    add_open(page, found)
    if proposals := updating.glance(store):
        page.say(for_model(summary(proposals)))
    since = (datetime.now(UTC) - timedelta(_LATELY)).timestamp()
    calls = Tally(**usage.tally([use for use in usage.record(store, kinds=["holds"]) if use.time >= since]))
    if calls.held:
        page.say(
            f"In the last {_LATELY} days memory held {counted(calls.held, 'call')}: "
            f"{calls.changed} changed, {calls.repeated} repeated."
        )
    return msgspec.structs.replace(found, uncommitted=uncommitted, text=page.finish().text, calls=calls)


def gathered(store: Store, *, own_todos: bool = False) -> Resume:
    """Return what the logs say."""
    source, lost = store.source(), _from_git(store, recovery.lost)

    def read(db: Snapshot) -> Resume:
        lists: dict[str, Any] = {"lost": lost[:_MOST_LOST]}
        more = {"lost": len(lost[_MOST_LOST:])}
        for name, _, type in _LISTS:
            author = source.author if own_todos and type == "todo" else None
            selections = [Selection(types=[type], status=status, author=author) for status in UNSETTLED[type]]
            count = sum(queries.count(db, each) for each in selections)
            newest = [memory for each in selections if count for memory in queries.newest(db, each, MOST_ITEMS)]
            lists[name], more[name] = newest[:MOST_ITEMS], max(0, count - MOST_ITEMS)
        # This branch's last task summary, else this author's; anyone's, if neither is known.
        found = queries.handoffs(db, Selection(branch=source.branch), 1) if source.branch else []
        if not found and (source.author or not source.branch):
            candidates = queries.handoffs(db, Selection(author=source.author), 50)
            found = [each for each in candidates if source.author in (None, each[0].source.author)]
        handoff, saved = found[0] if found else (None, None)
        conflicts = len(queries.conflicts(db))
        return Resume(source.branch, [], handoff, **lists, more=more, conflicts=conflicts, handed_off=saved)

    return store.read(read)


def age(time: datetime) -> str:
    """Return how long ago `time` was, in words."""
    seconds = (datetime.now(UTC) - time).total_seconds()
    for unit, size in (("year", 365 * 86400), ("month", 30 * 86400), ("day", 86400), ("hour", 3600), ("minute", 60)):
        if (count := int(seconds // size)) > 0:
            return f"{counted(count, unit)} ago"
    return "just now"


def _uncommitted(store: Store) -> list[str]:
    if store.commit or not store.has_git():
        return []
    changes = git.paths(store.root, "status", "--porcelain", "--no-renames", "--", ".")
    return [change[3:] for change in changes if ".mem" not in change[3:].split("/")]


def _from_git(store: Store, read: Callable[[Store], list[T]]) -> list[T]:
    try:
        return read(store)
    except StorageError as error:
        store.warn(error.problem)
        return []


def add_open(page: Page, found: Resume, has: Callable[[Memory], bool] = lambda memory: False) -> None:
    """Add the handoff and what is open, but for what the reader `has`."""
    handoff = found.handoff if found.handoff and not has(found.handoff) else None
    lists = {name: [memory for memory in getattr(found, name) if not has(memory)] for name, *_ in _LISTS}
    if handoff:
        origin = ", ".join(one_line(part) for part in (handoff.source.author, handoff.source.branch) if part)
        heading = for_model(f"Last handoff ({age(found.handed_off or handoff.updated)}{origin and f'; {origin}'})")
        for size in (_HANDOFF_DETAIL, _HANDOFF_DETAIL // 4):
            steps = [(label, text) for label, text in (("Resume", handoff.resume), ("Plan", handoff.plan)) if text]
            lines = [entry(msgspec.structs.replace(handoff, resume=""), size)]
            lines += [f"  {label}: {for_model(clip(one_line(text), size))}" for label, text in steps]
            if page.put(handoff, "\n".join(lines), heading, "the last handoff", detail=True):
                break
        else:
            page.omit(handoff, "the budget had no room for it", belongs=True)
    for name, heading, _ in _LISTS:
        given = sum(page.put(memory, entry(memory, 0), heading, "it is open", detail=False) for memory in lists[name])
        rest = found.more[name] + len(lists[name]) - given
        if rest and lists[name] and not page.say(f"- and {rest} more", heading):
            page.unseen += rest
    if found.conflicts:
        page.say(f"{counted(found.conflicts, 'field')} changed in two ways at once: see `mem conflicts`.")
    for each in found.lost:
        label = each.type if each.whole else f"an edit to this {each.type}"
        page.say(f"- [{each.id}, {label}] {for_model(clip(one_line(each.title), 120))}", _LOST)
    if found.more["lost"]:
        page.say(f"- and {found.more['lost']} more", _LOST)


class Day(msgspec.Struct, frozen=True):
    """The events of one day in the user's time zone: those from MCP and hooks, and those by hand or imported."""

    date: date
    by_agents: int
    by_people: int

    @property
    def events(self) -> int:
        return self.by_agents + self.by_people


class Overview(msgspec.Struct, frozen=True):
    """`counts` has the live memories of every type. `activity` has each of the last 90 days, oldest first."""

    counts: dict[str, int]
    activity: list[Day]
    stale: int
    stale_ids: list[str] = []


def overview(store: Store) -> Overview:
    """Return how many memories there are of each type, when they were written, and how many are stale."""
    now = datetime.now(UTC)
    start = now - timedelta(days=DAYS + 1)
    counts = dict(store.read(lambda db: db.rows("SELECT type, count(*) FROM memory WHERE state = 'live' GROUP BY 1")))
    events: Counter[tuple[date, bool]] = Counter()
    for time, via, count in store.read(lambda db: db.rows(sql("reads.activity"), start=start, end=now)):
        events[time.replace(tzinfo=UTC).astimezone().date(), via in _AGENTS] += count
    days = [now.astimezone().date() - timedelta(days=ago) for ago in reversed(range(DAYS))]
    stale = [memory.id for memory in with_staleness(store, store.read(queries.anchored)) if memory.stale]
    return Overview(
        {type: counts.get(type, 0) for type in TYPES},
        [Day(day, events[day, True], events[day, False]) for day in days],
        len(stale),
        stale,
    )
