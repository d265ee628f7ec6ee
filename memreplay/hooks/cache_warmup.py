"""Building the cache ahead of the hooks: in a new clone, or in a process that finishes what one had no time for."""

import os
import time
from contextlib import suppress

from memreplay.store import places as finding
from memreplay.store.atomic import write_whole
from memreplay.store.places import Places
from memreplay.triggers import index

_SILENCE_SECONDS = 10  # a builder that has not touched its mark for this long is dead


def is_running(places: Places) -> bool:
    try:
        return abs(time.time() - os.path.getmtime(_mark(places))) < _SILENCE_SECONDS
    except OSError:
        return False


def start(places: Places) -> None:
    from projections import children

    if not is_running(places):
        write_whole(_mark(places), b"")
        children.start(warm, places.root)


def warm(root: str) -> None:
    """Build the cache and the hooks' index now. Hooks that fire meanwhile leave the work to this."""
    import threading

    places, done = finding.find(root), threading.Event()

    def keep_touching() -> None:
        with suppress(OSError):  # in a read-only checkout there is no mark, and nothing to wait for
            write_whole(_mark(places), b"")
            while not done.wait(1):
                write_whole(_mark(places), b"")
            os.remove(_mark(places))

    (marking := threading.Thread(target=keep_touching)).start()
    try:
        is_whole = index.current(places).is_whole  # first, since the hook that started this may have run out of time
        from memreplay.store.store import Caller, Store
        from memreplay.triggers.build_index import build

        if not is_whole:
            build(places)
        Store(places, Caller("hook"), lambda warning: None).read(lambda db: None)
    finally:
        done.set()
        marking.join()


def _mark(places: Places) -> str:
    return os.path.join(places.cache_folder, "building")
