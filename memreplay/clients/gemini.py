"""Gemini CLI."""

from memreplay.clients.client import Client

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memreplay.clients.site import Site, Step


class Gemini(Client):
    name, caller, title = "gemini", "gemini-cli", "Gemini CLI"
    signs = (".gemini", "GEMINI.md")
    loads = ("GEMINI.md",)
    advice = "Gemini CLI reads the project's settings only once you trust the folder."

    def shared(self, site: "Site") -> list["Step"]:
        from memreplay.clients.json_parts import Server

        return site.shared(".gemini/settings.json", Server(("mcpServers",), {"command": "mem", "args": ["mcp"]}))

    def personal(self, site: "Site", program: str) -> list["Step"]:
        from memreplay.clients.json_parts import Server

        server = Server(("mcpServers",), {"command": program, "args": ["mcp"]}, True)
        return site.user(site.home() / ".gemini/settings.json", server)

    def instructions(self, site: "Site") -> str:
        names = site.value(".gemini/settings.json", "context", "fileName")
        return "AGENTS.md" if "AGENTS.md" in (names if isinstance(names, list) else [names]) else "GEMINI.md"


CLIENT = Gemini()
