"""Set-up and upkeep"""

from typing import Annotated

from typer import Exit

from cli.command import Call, DryRun, argument, command, option
from memreplay.render import one_line, place, plain

_MOST_PROBLEMS = 20
_CLIENTS = "claude, codex, copilot, cursor, gemini, opencode or vscode; by default Claude Code and those in use here."


@command("mem embed")
def embed(
    call: Call,
    model: Annotated[str | None, option("--model", "An ONNX model: its name on Hugging Face, or its folder.")] = None,
    rerank: Annotated[bool, option("--rerank", "Also fetch the model for `mem search --rerank`.")] = False,
    off: Annotated[bool, option("--off", "Go back to keyword search.")] = False,
) -> None:
    """Turn on hybrid search, with a local model.

    This fetches the model and embeds every memory. It needs the `semantic` extra.
    """
    if off:
        call.project.stop_embedding()
        call.show({"model": None, "embedded": 0}, "Hybrid search is off.")
        return
    result = call.project.embed(model, rerank=rerank)
    call.show(result, f"Embedded {result.embedded:,} new texts with {result.model}. Hybrid search is on.")


@command("mem hook < payload.json")
def hook(
    call: Call,
    client: Annotated[str, argument("CLIENT", "As for `mem setup`; by default Claude Code. Or `pre-commit`.")] = "",
) -> None:
    """Answer an agent's hook; `mem setup` wires this up.

    The hook's payload is read as JSON from standard input. `mem hook pre-commit` is the step that git runs.
    """
    from cli.hook import main

    main([client])


@command("mem mcp")
def mcp(call: Call) -> None:
    """Run the MCP server on standard input and output."""
    from mcp_server.server import serve
    from memreplay.hooks.socket_server import answering_hooks

    folder = None if call.folder == "${workspaceFolder}" else call.folder  # an editor can leave it unexpanded
    with answering_hooks(folder):
        serve(folder)


@command("mem replay", at=True)
def replay(call: Call) -> None:
    """Rebuild the cache and .mem/memories from the log.

    It prints the log's digest. Run it after git stopped at a memory's file, or a log file was edited by hand. A
    memory's file that was edited by hand stays as it is.
    """
    result = call.project.replay()
    counts = ", ".join(f"{name}: {getattr(result, name):,}" for name in ("events", "memories", "conflicts", "problems"))
    call.show(result, f"{counts}\ndigest: {result.digest}")
    for problem in call.project.problems()[:_MOST_PROBLEMS]:
        call.note(one_line(f"{problem.scope} log, {place(problem.file, problem.line)}: {problem.cause}"))


@command("mem setup codex cursor --dry-run")
def setup(
    call: Call,
    names: Annotated[list[str] | None, argument("CLIENT", _CLIENTS)] = None,
    remove: Annotated[bool, option("--remove", "Take mem out again; by default, from every client.")] = False,
    personal: Annotated[bool, option("--personal", "Use your personal settings, not committed files.")] = False,
    dry_run: DryRun = False,
) -> None:
    """Connect agents to this project, or disconnect them.

    This sets up the MCP server, instructions, hooks and the skill.
    """
    from memreplay.setup import install

    report = install.set_up(call.project, names or [], undo=remove, personal=personal, dry_run=dry_run)
    call.show(report, plain(install.describe(report, dry_run)))
    call.warn(*report.warnings)
    if any(change.problem for change in report.changes):
        raise Exit(1)


@command("mem status --fix")
def status(call: Call, fix: Annotated[bool, option("--fix", "Make the repairs that are safe.")] = False) -> None:
    """Check the project's log, git and agents.

    It also says which project is in use. A fault exits 1.
    """
    from memreplay.setup import status

    found = status.examine(call.project, named=bool(call.folder), fix=fix)
    call.show(found, status.describe(found, fix))
    if not found.healthy:
        raise Exit(1)
