"""Codex."""

from memreplay.clients.client import Client

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memreplay.clients.site import Site, Step


class Codex(Client):
    name, caller, title = "codex", "codex", "Codex"
    signs = (".codex",)
    advice = "Codex reads the project's settings only once you trust the project."

    def shared(self, site: "Site") -> list["Step"]:
        from memreplay.clients.parts import TomlServer

        return site.shared(".codex/config.toml", TomlServer(["mem", "mcp"]))

    def personal(self, site: "Site", program: str) -> list["Step"]:
        from memreplay.clients.parts import TomlServer

        return site.user(site.home("CODEX_HOME", ".codex") / "config.toml", TomlServer([program, "mcp"], True))


CLIENT = Codex()
