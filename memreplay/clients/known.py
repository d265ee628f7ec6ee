"""The clients that mem knows, each loaded only when it is asked for."""

import re

from eventlog.errors import InvalidInputError
from memreplay.clients.client import Client
from memreplay.clients.payloads import Payload

NAMES = ("claude", "codex", "cursor", "gemini", "vscode", "opencode")

_SPELLINGS = {"claudecode": "claude", "codexcli": "codex", "geminicli": "gemini", "copilot": "vscode"}


def client(name: str) -> Client:
    found: Client = __import__(f"memreplay.clients.{name}", fromlist=["CLIENT"]).CLIENT
    return found


def everyone() -> list[Client]:
    return [client(name) for name in NAMES]


def calling(caller: str) -> Client | None:
    """Return the client that a memory's source would name so."""
    return next((each for each in map(client, NAMES) if each.caller == caller), None)


def named(names: list[str]) -> list[str]:
    """Return the clients that the user means, in the usual order."""
    from memreplay.values.choices import suggestion

    chosen = set()
    for name in names:
        word = re.sub(r"[\s_-]", "", name.lower())
        if (word := _SPELLINGS.get(word, word)) not in NAMES:
            raise InvalidInputError(f"{name[:60]!r} is not a client that mem can set up.", suggestion(word, NAMES))
        chosen.add(word)
    return [name for name in NAMES if name in chosen]


def sender(name: str, payload: Payload) -> Client | None:
    """Return the client to answer when `mem hook NAME` gets this payload, or None to stay silent.

    Without a name the hook is the one in Claude Code's settings, which some other clients run too.
    """
    if name not in ("", "claude"):
        return client(name) if name in NAMES else None
    if not payload.has("conversation_id", "cursor_version"):
        return client("claude")
    borrower = next((each for each in everyone() if each.borrows(payload)), None)
    return None if not borrower or borrower.has_own_hooks(payload) else borrower
