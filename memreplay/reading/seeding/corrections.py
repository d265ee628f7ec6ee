"""The corrections and lasting rules that the user typed in earlier sessions in this project."""

from collections.abc import Iterator

from memreplay.clients import transcripts
from memreplay.reading.seeding.quoting import quoted
from memreplay.repository import branches
from memreplay.store.store import Store
from memreplay.values.corrections import is_lasting

_LONGEST = 10_000  # characters; more is a pasted document or a program's prompt


def typed(store: Store) -> Iterator[str]:
    """What was said most often comes first, then the newest. "Never do that" needs what the agent had just done."""
    said: dict[str, dict[str, transcripts.Prompt]] = {}
    roots = {each.root for each in (branches.worktrees(store.places) if store.worktree.has_git() else [store.places])}
    for prompt in transcripts.prompts(roots, store.warn):
        if len(prompt.text) <= _LONGEST and is_lasting(prompt.text):
            # A forked session repeats its parent's rows, with their times.
            said.setdefault(" ".join(prompt.text.lower().split()), {})[prompt.time] = prompt
    for times in sorted(said.values(), key=lambda times: (len(times), max(times)), reverse=True):
        prompt = times[max(times)]
        often = f", {len(times)} times" if len(times) > 1 else ""
        after = f" (after the agent's: {quoted(prompt.after, 160)})" if prompt.after else ""
        yield f"{quoted(prompt.time[:10], 10)} {prompt.client}{often} — {quoted(prompt.text, 400, is_lasting)}{after}"
    if not said:
        yield "None was found in this project's Claude Code and Codex sessions."
