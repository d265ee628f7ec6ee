"""opencode."""

from memreplay.clients.client import Client

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memreplay.clients.site import Site, Step


class Opencode(Client):
    name, caller, title = "opencode", "opencode", "opencode"
    signs = ("opencode.json", "opencode.jsonc", ".opencode")

    def shared(self, site: "Site") -> list["Step"]:
        from memreplay.clients.json_parts import Server

        name = site.first("opencode.jsonc") or "opencode.json"
        if isinstance(servers := site.value(name, "mcp", "servers"), dict) and "type" not in servers:  # version 2's
            return site.shared(name, Server(("mcp", "servers"), {"type": "local", "command": ["mem", "mcp"]}))
        return site.shared(name, Server(("mcp",), _server("mem")))

    def personal(self, site: "Site", program: str) -> list["Step"]:
        from memreplay.clients.json_parts import Server

        commented = site.home("XDG_CONFIG_HOME", ".config") / "opencode/opencode.jsonc"
        path = commented if commented.exists() else commented.with_suffix(".json")
        return site.user(path, Server(("mcp",), _server(program), True))

    def instructions(self, site: "Site") -> str:
        """A new AGENTS.md would hide the CLAUDE.md that it falls back on."""
        return site.first("AGENTS.md", "CLAUDE.md") or "AGENTS.md"


def _server(program: str) -> dict[str, object]:
    return {"type": "local", "command": [program, "mcp"], "enabled": True}


CLIENT = Opencode()
