"""Replacing a file in one step, so that a reader or a crash never finds half of it. Hooks import this."""

import os
from contextlib import suppress


def write_whole(path: str | os.PathLike[str], content: bytes, *, durable: bool = False) -> None:
    """An existing file keeps its mode. `durable` also waits for the disk."""
    folder = os.path.dirname(path)
    os.makedirs(folder, exist_ok=True)
    temporary = os.path.join(folder, f".{os.urandom(8).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            with suppress(FileNotFoundError):
                os.chmod(temporary, os.stat(path).st_mode)  # before the content, which may hold the user's keys
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.replace(temporary, path)
    finally:
        with suppress(FileNotFoundError):
            os.remove(temporary)
