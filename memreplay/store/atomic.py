"""Replacing a file in one step, so that no one finds half of it, and taking turns at that. Hooks import this."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

_IN_USE = (5, 32, 33, 145)  # Windows' errors: access denied, sharing and lock violations, and a folder not yet empty
_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4)


def patiently(change: Callable[..., object], *paths: str | os.PathLike[str]) -> None:
    """Replace or delete files. Windows refuses while another program, such as a virus scanner, has one open."""
    for pause in (*_PAUSES, None):
        try:
            change(*paths)
            return
        except OSError as error:
            if pause is None or getattr(error, "winerror", None) not in _IN_USE:
                raise
            time.sleep(pause)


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
        patiently(os.replace, temporary, path)
    finally:
        with suppress(FileNotFoundError):
            os.remove(temporary)


@contextmanager
def locked(path: str) -> Iterator[bool]:
    """Keep other processes from `path`. Where nothing can be written there is no lock, and this yields False."""
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        lock = open(f"{path}.lock", "ab")  # noqa: SIM115 (only the opening may fail quietly)
    except OSError:
        yield False
        return
    with lock:
        _wait_for(lock.fileno())
        yield True


def _wait_for(descriptor: int) -> None:
    """The system lets go of this lock when the file is closed or the process ends, however it ends."""
    if sys.platform == "win32":
        import msvcrt

        while True:
            with suppress(PermissionError):
                msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
                return
            time.sleep(0.01)
    else:
        import fcntl

        with suppress(OSError):  # a network disk may have no locks, and a memory sent twice is better than none
            fcntl.flock(descriptor, fcntl.LOCK_EX)
