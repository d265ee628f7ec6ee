"""The clients that mem knows, each loaded only when it is asked for."""

import os
import re
from collections.abc import Sequence

from eventlog.errors import InvalidInputError
from memreplay.clients.client import Client
from memreplay.clients.payloads import Payload

NAMES = ("claude", "codex", "cursor", "gemini", "copilot", "vscode", "opencode")

_SPELLINGS = {"claudecode": "claude", "codexcli": "codex", "geminicli": "gemini", "copilotcli": "copilot"}
# Whose hooks are also run by which other clients. Those tell their payloads apart in this order.
_BORROWERS = {"claude": ("cursor", "copilot", "vscode"), "copilot": ("copilot", "vscode")}


def client(name: str) -> Client:
    found: Client = __import__(f"memreplay.clients.{name}", fromlist=["CLIENT"]).CLIENT
    return found


def everyone() -> list[Client]:
    return [client(name) for name in NAMES]


def calling(caller: str) -> Client | None:
    """Return the client that a memory's source would name so."""
    return next((each for each in map(client, NAMES) if each.caller == caller), None)


def named(names: Sequence[str]) -> list[str]:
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
    """Return the client to answer when `mem hook NAME` gets this payload. Claude Code's hook has no name."""
    if (name := name or "claude") not in NAMES:
        return None
    session = payload.text("session_id")
    if name == "claude" and session and session == os.environ.get("CLAUDE_CODE_SESSION_ID"):
        return client(name)
    if not payload.has("timestamp", "conversation_id", "cursor_version"):  # none of the borrowers, which stay unloaded
        return client(name)
    borrower = next((each for each in map(client, _BORROWERS.get(name, ())) if each.sent(payload)), None)
    return None if borrower and borrower.has_own_hooks(payload) else borrower or client(name)
