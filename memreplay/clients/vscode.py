"""VS Code."""

from memreplay.clients.client import Client

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memreplay.clients.site import Site, Step


class VSCode(Client):
    name, caller, title = "vscode", "vscode", "VS Code"
    signs = (".vscode", ".github/copilot-instructions.md", ".github/instructions")

    def shared(self, site: "Site") -> list["Step"]:
        from memreplay.clients.json_parts import Server
        from memreplay.clients.site import editor_server

        return site.shared(".vscode/mcp.json", Server(("servers",), editor_server("mem")))

    def personal(self, site: "Site", program: str) -> list["Step"]:
        import platformdirs

        from memreplay.clients.json_parts import Server
        from memreplay.clients.site import editor_server

        folder = platformdirs.user_config_path("Code", appauthor=False, roaming=True)
        return site.user(folder / "User/mcp.json", Server(("servers",), editor_server(program), True))

    def instructions(self, site: "Site") -> str:
        return site.first("AGENTS.md", ".github/copilot-instructions.md") or "AGENTS.md"


CLIENT = VSCode()
