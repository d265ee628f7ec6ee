"""Finding what a caller names, and which memories in different scopes are the same one."""

import operator
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import accumulate

import msgspec

from eventlog.errors import InvalidInputError, NotFoundError
from eventlog.events import SCOPES, Event, Scope, content_id, keyed_id, salted_id
from memreplay.text.sanitise import clip, one_line
from memreplay.values.choices import suggestion
from projections import queries
from projections.cache import Snapshot
from projections.memory import Memory
from projections.queries import Selection

_MOST_NAMED = 5
_PRIVATE: tuple[Scope, ...] = ("local", "global")


def prefix_of(name: str) -> str:
    """Return the start of an id, which may have been copied with the brackets of a pack."""
    prefix = name.strip().strip("[]")
    if not prefix or not name.isprintable():
        raise InvalidInputError("The id is blank or not text.", "Give an id from a search, a list or a pack.")
    return prefix


def pick(what: str, name: str, titles: Mapping[str, str], fix: str, exact: Collection[str] = ()) -> str:
    """Return the one id in `titles` that is `name`, is in `exact`, or else starts with `name`.

    `what` is the sort of thing that is looked for, and `fix` says where its ids are listed.
    """
    prefix = prefix_of(name).lower()
    found = [id for id in titles if id.lower() == prefix or id in exact]
    found = found or [id for id in titles if id.lower().startswith(prefix)]
    if not found:
        raise NotFoundError(f"No {what} has the id {name[:60]!r}.", fix)
    if len(found) > 1:
        named = [f"{id} ({clip(one_line(titles[id]), 40)})" if titles[id] else id for id in found[:_MOST_NAMED]]
        more = "; and more" if found[_MOST_NAMED:] else ""
        raise InvalidInputError(f"{name!r} is ambiguous.", f"Give more of the id: {'; '.join(named)}{more}.")
    return found[0]


def find_memory(db: Snapshot, id: str) -> Memory:
    """Return the memory, in any state, that has this as its key or as a unique prefix of its id."""
    prefix = prefix_of(id).lower()
    keyed = [keyed_id(scope, id.strip()) for scope in SCOPES]
    found = {memory.id: memory for memory in queries.by_prefix(db, prefix, keyed)}
    holders = [_holder(db, found[id]) for id in keyed if id in found]
    holders = [memory for memory in holders if memory.state != "purged"] or holders
    holders = [memory for memory in holders if memory.state == "live"] or holders
    moved = shared_as(db, holders) if holders[1:] else {}
    holders = [memory for memory in holders if memory.id not in moved]
    found |= {memory.id: memory for memory in holders}
    titles = {id: memory.title for id, memory in found.items()}
    return found[pick("memory", id, titles, "Search or list memories to find it.", [each.id for each in holders])]


def find_memories(db: Snapshot, names: Sequence[str]) -> list[Memory]:
    """Find many memories, each once, with a few queries when their ids are whole."""
    whole = {m.id: m for scope in SCOPES for m in queries.by_id_or_content(db, scope, names)} if names[1:] else {}
    return list({memory.id: memory for memory in (whole.get(name) or find_memory(db, name) for name in names)}.values())


def shared_twin(db: Snapshot, private: Memory) -> Memory | None:
    """Return the live project memory that a private one was shared as."""
    return next((twin for twin in shared_as(db, [private]).values() if twin.state == "live"), None)


def shared_as(db: Snapshot, memories: Iterable[Memory]) -> dict[str, Memory]:
    """Of the private memories that are deleted only because the project has them, return each one's twin by its id.

    A key alone does not show that: the twin must have been given the same words at some time.
    """
    hidden = [memory for memory in memories if memory.scope in _PRIVATE and memory.state == "deleted"]
    if not hidden:
        return {}
    wanted = {m.id: keyed_id("project", m.key) if m.key else _wording(m) for m in hidden}
    found = [twin for twin in queries.by_id_or_content(db, "project", wanted.values()) if twin.state != "purged"]
    twins = {_wording(twin): twin for twin in found} | {twin.id: twin for twin in found}
    said: dict[str, set[str]] = {}
    for id, events in queries.events_of(db, "project", [twin.id for twin in found if twin.key]).items():
        states = accumulate((msgspec.to_builtins(event.set) or {} for event in events), operator.or_)
        said[id] = {content_id("project", state) for state in states if state.keys() >= {"type", "title"}}
    return {
        memory.id: twin
        for memory in hidden
        if (twin := twins.get(wanted[memory.id])) and (not memory.key or _wording(memory) in said.get(twin.id, ()))
    }


def operation_named(db: Snapshot, name: str) -> str:
    ops = queries.named(db, "operation", prefix_of(name).lower())
    return pick("operation", name, dict.fromkeys(ops, ""), "`mem log` has each event's op.")


def _wording(memory: Memory) -> str:
    return content_id("project", msgspec.structs.asdict(memory))


def private_twins(db: Snapshot, events: Iterable[Event]) -> list[Memory]:
    """Return the deleted private memories that the project memories with these events were shared from."""
    saves = [msgspec.to_builtins(event.set) for event in events if event.kind == "save"]
    found = []
    for scope in _PRIVATE:  # twins have the same key or, without one, the same content
        ids = [keyed_id(scope, save["key"]) if save.get("key") else content_id(scope, save) for save in saves]
        found += [_holder(db, each) if each.key else each for each in queries.by_id_or_content(db, scope, ids)]
    return [twin for twin in found if twin.state == "deleted"]


def _holder(db: Snapshot, memory: Memory) -> Memory:
    """Return the memory that now has this one's key: saving under it after a purge takes the next salted id."""
    while memory.state == "purged" and (later := queries.by_prefix(db, salted_id(memory.id))):
        memory = later[0]
    return memory


def unknown_topic(db: Snapshot, topic: str) -> NotFoundError:
    """Return the error for a topic that no memory has, with the nearest that some do."""
    fix = suggestion(topic, [each.name for each in queries.topics(db, Selection())]) or "There are no topics yet."
    return NotFoundError(f"No memory has the topic {topic[:100]!r}.", fix)
