"""Which project a name or a folder means, and whether an agent may reach it."""

import os

from eventlog.errors import InvalidInputError, NotFoundError
from memreplay import config, places


def locate(name: str) -> str:
    """Return the root of the project that holds the folder `name`."""
    return places.find(name).root


def reachable(home: str | None, name: str) -> str:
    """Like `locate`, for an agent whose server was started in `home`.

    It may use its own repository's worktrees, and other projects only if the user's own config allows it.
    A server that was started outside any project has none of its own, so it goes where it is sent.
    """
    try:
        own = places.find(home)
    except NotFoundError:
        return locate(name)
    target = places.find(locate(os.path.join(own.root, name)))
    same_repository = own.common_folder is not None and own.common_folder == target.common_folder
    if target.root != own.root and not same_repository and not config.load(b"").mcp_other_projects:
        raise InvalidInputError(
            f"{name} is another project.",
            f"Leave `project` out, or ask the user to set mcp_other_projects = true in {places.user_config()}.",
        )
    return target.root
