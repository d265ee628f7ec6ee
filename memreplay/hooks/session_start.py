"""A session or a subagent starts, or goes on after compaction: it is greeted."""

from memreplay.clients.events import Reply, Start
from memreplay.hooks.main import Ask, Hook
from memreplay.store import sessions
from memreplay.triggers.index import worded

_REST = "The rest of the project's memory is not ready yet. It follows by itself, or call get_context."


def respond(hook: Hook, start: Start) -> Reply | None:
    """The greeting is owed until it is printed, so that if this hook fails the next one greets."""
    if not hook.event.heard:
        return None
    with hook.session() as session:
        if start.emptied:
            session.forget(hook.event.agent)
        if start.parent_idle is not None:
            session.readers[""] = sessions.forked_from(hook.places, start.parent_idle)
        reader = session.reader(hook.event.agent)
        if hook.event.agent and not reader.task and not reader.greeted:
            reader.task = session.next_delegated(start.kind)
        reader.owed = True
    rules = hook.index.standing()  # also so that the first call need not wait for the index
    if not reader.greeted:
        current = [rule for rule in rules if rule.is_current(hook.places.root)]
        text, _ = worded(current, hook.client.output_limit - len(_REST) - 2)
        hook.fallback = Reply(f"{text}\n\n{_REST}".strip())
    sessions.prune(hook.places)
    return hook.look_up(Ask())
