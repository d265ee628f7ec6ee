"""The arguments and options that several commands take, each defined once."""

from typing import Annotated, Any

from typer import Argument, Option

Id = Annotated[str, Argument(metavar="ID", help="A memory's id, any unique prefix of it, or its key.")]
Ids = Annotated[list[str], Argument(metavar="ID...", help="Ids, unique prefixes or keys.")]
Limit = Annotated[int, Option("--limit", "-n", help="At most this many; 0 is all.")]
Budget = Annotated[int | None, Option(metavar="TOKENS", help="At most this many tokens; 1,500 unless configured.")]
ExitCode = Annotated[int | None, Option(help="Command: record a run that ended with this code.")]
Scope = Annotated[str, Option(help="project (committed), local (this clone) or global (all your projects).")]
Mode = Annotated[str | None, Option(help="keyword or hybrid; by default hybrid once `mem embed` was run.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask first.")]
DryRun = Annotated[bool, Option("--dry-run", help="Say what would change, and change nothing.")]


def _bundle(panel: str, *rows: tuple[str, str, Any, str]) -> dict[str, Any]:
    return {
        name: Annotated[kind | None, Option(flag, help=text, rich_help_panel=panel, show_default=False)]
        for name, flag, kind, text in rows
    }


CALL = _bundle(
    "Shared options",
    ("json", "--json", bool, "Print the result as JSON."),
    ("root", "--root", str, "The project's folder; by default MEM_ROOT, or found from here upward."),
    ("project", "--project", str, "Another of your projects, by name."),
)

AT = _bundle("Shared options", ("at", "--at", str, "Read memory as it was at this git revision."))

FILTERS = _bundle(
    "Filters",
    ("types", "--type", list[str], "Of this type; repeat for any of several."),
    ("status", "--status", str, "open, deferred, decided, rejected, later or resolved."),
    ("topic", "--topic", str, "In this topic."),
    ("tags", "--tag", list[str], "With this tag; repeat for all of several."),
    ("file", "--file", str, "That apply to this path, or to something inside it."),
    ("scope", "--scope", str, "project, local or global."),
    ("author", "--author", str, "First saved by an author whose name has this in it."),
    ("branch", "--branch", str, "First saved on this branch."),
    ("source", "--source", str, "First saved by: manual, mcp, hook or import."),
    ("since", "--since", str, "Changed since a date, or within an age such as 12h, 7d or 2w."),
    ("state", "--state", str, "live (the default), superseded, deleted or all."),
)

FIELDS = _bundle(
    "Fields",
    ("body", "--body", str, "The detail, in Markdown."),
    ("why", "--why", str, "The reasoning."),
    ("files", "--file", list[str], "A path, folder, glob or range of lines that it applies to; repeatable."),
    ("topic", "--topic", str, "Its one group."),
    ("tags", "--tag", list[str], "A label; repeatable."),
    ("links", "--link", list[str], "A URL or a memory's id; repeatable."),
    ("pinned", "--pin/--unpin", bool, "Make it a standing rule, in every pack."),
    ("confidence", "--confidence", float, "From 0 to 1."),
) | _bundle(
    "Fields by type",
    (
        "status",
        "--status",
        str,
        "Decision: open, deferred, decided, rejected. Question, todo, attention: open, later, resolved.",
    ),
    ("alternatives", "--alternative", list[str], "Decision: an option that was not taken; repeatable."),
    ("severity", "--severity", str, "Constraint: low, normal or high. High without files is a standing rule."),
    ("folder", "--folder", str, "Command: where it runs, from the root."),
    ("purpose", "--purpose", str, "Command: what it is for."),
    ("task", "--task", str, "Task summary: what was asked."),
    ("outcome", "--outcome", str, "Task summary: how it ended."),
    ("files_changed", "--changed", list[str], "Task summary: a file that was changed; repeatable."),
    ("commands_run", "--ran", list[str], "Task summary: a command that was run; repeatable."),
    ("resume", "--resume", str, "Task summary: the exact next step."),
    ("plan", "--plan", str, "Task summary: the plan file."),
    ("kind", "--kind", str, "Attention: direction, concern or thread."),
    ("raised_by", "--raised-by", str, "Attention: who raised it."),
    ("answer", "--answer", str, "Question: its answer."),
)
