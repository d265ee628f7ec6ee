"""Finishing a cache that a hook had no time for, in a process that ends when it is built."""

import os
import sys
import time
from contextlib import suppress

from memreplay.store import places as finding
from memreplay.store.places import Places

_SILENCE_SECONDS = 10  # a builder that has not touched its mark for this long is dead


def is_running(places: Places) -> bool:
    try:
        return abs(time.time() - os.path.getmtime(_mark(places))) < _SILENCE_SECONDS
    except OSError:
        return False


def start(places: Places) -> None:
    from projections import children

    if not is_running(places):
        _touch(places)
        children.start(__name__, places.root)


def _build(places: Places) -> None:
    import threading

    done = threading.Event()

    def keep_touching() -> None:
        while not done.wait(1):
            _touch(places)
        with suppress(OSError):
            os.remove(_mark(places))

    threading.Thread(target=keep_touching).start()
    try:
        from memreplay.hooks.briefing import index_paths
        from memreplay.store.store import Caller, Store

        store = Store(places, Caller("hook"), lambda warning: None)
        store.read(lambda db: None)
        index_paths(store)
    finally:
        done.set()


def _mark(places: Places) -> str:
    return os.path.join(places.cache_folder, "building")


def _touch(places: Places) -> None:
    os.makedirs(places.cache_folder, exist_ok=True)
    with open(_mark(places), "wb"):
        pass


if __name__ == "__main__":
    _build(finding.find(sys.argv[1]))
