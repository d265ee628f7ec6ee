"""What a session should hear at its start about a broken set-up. It reads a few small files and starts no server."""

from memreplay.setup import checks
from memreplay.store.places import Places
from memreplay.store.store import Caller, Store


def session_warnings(places: Places, client: str = "claude") -> list[str]:
    store = Store(places, Caller("hook"), lambda message: None)
    return [f"{check.detail} {check.fix}" for check in checks.essentials(store, client) if check.state == "fault"]
