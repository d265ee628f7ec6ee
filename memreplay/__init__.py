"""Project memory for coding agents. The names in `__all__` are the public Python API; see docs/python.md.

They are imported on first use, because hooks load this package on every tool call and must not pay for DuckDB.
"""

__version__ = "0.1.0"

TYPE_CHECKING = False  # as `typing`'s, without importing it
if TYPE_CHECKING:
    from memreplay.public import *  # noqa: F403


def __getattr__(name: str) -> object:
    import importlib
    import importlib.util

    # `from memreplay import places` asks here before it tries the submodule.
    if name == "__all__" or not (name.startswith("__") or importlib.util.find_spec(f"memreplay.{name}")):
        return getattr(importlib.import_module("memreplay.public"), name)
    raise AttributeError(f"module 'memreplay' has no attribute {name!r}")
