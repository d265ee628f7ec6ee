"""What agents were given: what each one has had, whether a hook told it or it asked, and the record of their use."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta

import msgspec

from memreplay.context.pack import Pack, Page
from memreplay.store import sessions, uses
from memreplay.store.sessions import DETAIL, LISTED, TITLE, Reader, digest
from memreplay.store.store import Store
from memreplay.text.lines import gist, texts
from projections.memory import M, Memory

_MOST_NOTED = 200  # of one answer, so that listing everything does not push out the rest of the record
_MOST_RECENT = 10
# Without hooks, most clients do not tell the MCP server their session. They start one server for each.
_THIS_SERVER = f"mcp-{os.urandom(6).hex()}"


class Use(msgspec.Struct, frozen=True):
    """One line of the record, with the memory's present title.

    `route` is start, prompt, file, output, call, context, search or id. `form` is title, detail or opened; or held,
    and later repeated or changed. `version` is the memory's then, and `phrase` and `file` are what brought it.
    """

    time: datetime
    session: str
    client: str
    memory: str
    title: str
    route: str
    form: str
    version: str = ""
    phrase: str = ""
    file: str = ""


class Tally(msgspec.Struct, frozen=True, kw_only=True):
    """How often memories were given by title, in detail, and whole on request; and what became of held calls."""

    titles: int = 0
    details: int = 0
    opened: int = 0
    held: int = 0
    repeated: int = 0
    changed: int = 0

    @property
    def shown(self) -> int:
        return self.titles + self.details


class Usage(Tally, frozen=True, kw_only=True):
    """One memory's use in this clone. `routes` counts by route, and `recent` has the last ten uses, newest first.

    If it is `overridden`, agents have mostly repeated the calls that it held.
    """

    sessions: int = 0
    routes: dict[str, int] = {}
    recent: list[Use] = []
    overridden: bool = False


class DayOfUse(Tally, frozen=True, kw_only=True):
    """The use of one day in the user's time zone."""

    date: date
    sessions: int


def packed(store: Store, pack: Pack) -> Pack:
    rows = [(each.id, "context", "detail" if each.detail else "title", each.version, "", "") for each in pack.items]
    _note(store, rows)
    return pack


def given(store: Store, memories: list[M], route: str = "search", form: str = "title") -> list[M]:
    _note(store, [(memory.id, route, form, memory.version, "", "") for memory in memories])
    tell(store, memories[:_MOST_NOTED], TITLE if form == "title" else DETAIL)
    return memories


def tell(store: Store, memories: Sequence[Memory], tier: int) -> None:
    """Put these in the record of what the calling agent has had, so that no hook tells it again."""
    with of_caller(store) as reader:
        for memory in (each for each in memories if each.state == "live"):
            give(reader, memory, tier)


def of_memory(store: Store, memory: Memory) -> Usage:
    its = [use for use in record(store, memory.id) if use.id == memory.id]
    return Usage(
        **tally(its),
        sessions=len({use.session for use in its}),
        routes=dict(Counter(use.route for use in its if use.form in ("title", "detail", "held")).most_common()),
        recent=[titled(use, memory.title) for use in reversed(its[-_MOST_RECENT:])],
        overridden=bool(its and uses.overridden(store.places, {memory.id: memory.version})),
    )


def by_day(store: Store, days: int = 90) -> list[DayOfUse]:
    """Return the use of each of the last days, oldest first."""
    today = datetime.now(UTC).astimezone().date()
    grouped: dict[date, list[uses.Noted]] = {today - timedelta(ago): [] for ago in reversed(range(days))}
    for use in record(store):
        grouped.get(datetime.fromtimestamp(use.time, UTC).astimezone().date(), []).append(use)
    return [
        DayOfUse(**tally(its), date=day, sessions=len({use.session for use in its})) for day, its in grouped.items()
    ]


def record(store: Store, mentioning: str = "", kinds: Sequence[str] = ("shown", "holds")) -> list[uses.Noted]:
    """A past commit is what a fresh clone would have, and that has no record."""
    return [] if store.commit else uses.read(store.places, mentioning, kinds)


def tally(record: Sequence[uses.Noted]) -> dict[str, int]:
    """Return the fields of a Tally. A call that several memories held is one call."""
    forms = Counter(use.form for use in record if use.form in uses.SHOWN)
    calls = {(use.session, use.time, use.form) for use in record if use.form in uses.HOLDING}
    forms.update(form for _, _, form in calls)
    counts = {form: forms[form] for form in ("opened", *uses.HOLDING)}
    return {"titles": forms["title"], "details": forms["detail"], **counts}


def titled(use: uses.Noted, title: str) -> Use:
    how = use.route, use.form, use.version, use.phrase, use.file
    return Use(datetime.fromtimestamp(use.time, UTC), use.session, use.client, use.id, title, *how)


def _note(store: Store, shown: Sequence[uses.Row]) -> None:
    """Only an agent's reads count: those over MCP, and those from a shell that names its session."""
    caller = store.caller
    if shown and (caller.session or caller.via == "mcp") and not store.commit:
        uses.note(store.places, caller.session or _THIS_SERVER, caller.client or "", shown[:_MOST_NOTED])


@contextmanager
def of_caller(store: Store) -> Iterator[Reader]:
    """Only a hook can say which of a session's agents calls. Any other caller has had nothing, and is not recorded."""
    if store.caller.session is None or store.caller.agent is None or store.commit:
        yield Reader()
        return
    with sessions.opened(store.places, store.caller.session) as session:
        yield session.reader(store.caller.agent)


def give(reader: Reader, memory: Memory, tier: int) -> None:
    reader.give(memory.id, memory.version, said(memory, tier), tier)


def give_page(reader: Reader, page: Page) -> None:
    """A title is all there is to a memory that says nothing more, unless it was only listed among many."""
    for item in page.items:
        memory = page.memories[item.id]
        whole = item.detail or not (texts(memory) or item.text.endswith("…"))
        give(reader, memory, LISTED if item.id in page.listed and not item.detail else DETAIL if whole else TITLE)


def said(memory: Memory, tier: int) -> str:
    """Return a digest of what a reader has of the memory, by which to tell a correction from any other edit."""
    return gist(memory) if tier == DETAIL else digest(memory.title)
