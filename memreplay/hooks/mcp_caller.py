"""Which session and folder an MCP call comes from. The server knows only those of its own start."""

import os
from collections.abc import Mapping

from memreplay.clients import known
from memreplay.clients.client import Payload, call_id
from memreplay.store import registry, sessions
from memreplay.store.places import project_at


def origin(
    home: str | None, project: str | None, request: Mapping[str, object]
) -> tuple[str | None, str | None, str | None]:
    """Return the session, the agent and the folder. The agent is "" for the main one, and None unless a hook has said.

    `home` is the folder that the server was told to serve, and `project` the one that the call names, if any.
    """
    sent = Payload(dict(request))
    meta, own = sent.part("_meta"), project_at(home)
    session, agent, folder = meta.text("sessionId") or os.environ.get("CLAUDE_CODE_SESSION_ID"), None, home
    call = meta.text(*(client.call_id_key for client in known.CLIENTS.values()))
    if own and (note := sessions.take_call(own, call or call_id(sent.text("name"), sent.part("arguments")))):
        session, agent, root = note
        # A server that was told its project follows the agent only to that project's other worktrees.
        theirs, told = project_at(root), home or os.environ.get("MEM_ROOT")
        folder = root if theirs and (not told or theirs.clone_folder == own.clone_folder) else home
    return session, agent, registry.reachable(folder, project) if project else folder
