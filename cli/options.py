"""The arguments and options that several commands take, each defined once."""

from typing import Annotated, Any

from typer import Argument, Option

Id = Annotated[str, Argument(metavar="ID", help="A memory's id, any unique prefix of it, or its key.")]
Ids = Annotated[list[str], Argument(metavar="ID...", help="Ids, unique prefixes or keys.")]
Limit = Annotated[int, Option("--limit", "-n", metavar="N", help="At most this many; 0 is all.")]
Budget = Annotated[int | None, Option(metavar="TOKENS", help="At most this many tokens; 1,500 unless configured.")]
ExitCode = Annotated[int | None, Option(metavar="N", help="Command: record a run that ended with this code.")]
Scope = Annotated[str, Option(help="project (committed), local (this clone) or global (all your projects).")]
Mode = Annotated[str | None, Option(help="keyword or hybrid; by default hybrid once `mem embed` was run.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask first.")]
DryRun = Annotated[bool, Option("--dry-run", help="Say what would change, and change nothing.")]


def _bundle(panel: str, *rows: tuple[str, str, Any, str]) -> dict[str, Any]:
    bundle: dict[str, Any] = {}
    for name, usage, kind, text in rows:
        flag, _, value = usage.partition(" ")
        bundle[name] = Annotated[kind | None, Option(flag, metavar=value or None, help=text, rich_help_panel=panel)]
    return bundle


CALL = _bundle(
    "Shared options",
    ("json", "--json", bool, "Print the result as JSON."),
    ("root", "--root FOLDER", str, "The project's folder; by default MEM_ROOT, or found from here upward."),
    ("project", "--project NAME", str, "Another of your projects, by name."),
)

AT = _bundle("Shared options", ("at", "--at REV", str, "Read memories as they were at this git revision."))

FILTERS = _bundle(
    "Filters",
    ("types", "--type TYPE", list[str], "Of this type; repeat to allow several."),
    ("status", "--status", str, "With this status: open, deferred, decided, rejected, later or resolved."),
    ("topic", "--topic NAME", str, "In this topic."),
    ("tags", "--tag NAME", list[str], "With this tag; repeat to require several."),
    ("file", "--file PATH", str, "About this path, or something inside it."),
    ("scope", "--scope", str, "In this scope: project, local or global."),
    ("author", "--author NAME", str, "First saved by an author whose name has this in it."),
    ("branch", "--branch NAME", str, "First saved on this branch."),
    ("source", "--source", str, "First saved by: manual, mcp, hook or import."),
    ("since", "--since WHEN", str, "Changed since a date, or within an age such as 12h, 7d or 2w."),
    ("state", "--state", str, "In this state: live (the default), superseded, deleted or all."),
)

FIELDS = _bundle(
    "Fields",
    ("body", "--body TEXT", str, "The detail, in Markdown."),
    ("why", "--why TEXT", str, "The reasoning."),
    ("files", "--file PATH", list[str], "A path, folder, glob or range of lines that it applies to; repeatable."),
    ("topic", "--topic NAME", str, "The one topic that it belongs to."),
    ("tags", "--tag NAME", list[str], "A tag; repeatable."),
    ("links", "--link LINK", list[str], "A URL or a memory's id; repeatable."),
    ("pinned", "--pin/--unpin", bool, "Make it a standing rule, in every pack, or stop that."),
    ("confidence", "--confidence N", float, "How sure it is, from 0 to 1."),
) | _bundle(
    "Fields by type",
    (
        "status",
        "--status",
        str,
        "Decision: open, deferred, decided, rejected. Question, todo, attention: open, later, resolved.",
    ),
    ("alternatives", "--alternative TEXT", list[str], "Decision: an option that was not taken; repeatable."),
    ("severity", "--severity", str, "Constraint: low, normal or high. High without files is a standing rule."),
    ("folder", "--folder FOLDER", str, "Command: where it runs, from the root."),
    ("purpose", "--purpose TEXT", str, "Command: what it is for."),
    ("task", "--task TEXT", str, "Task summary: what was asked."),
    ("outcome", "--outcome TEXT", str, "Task summary: how it ended."),
    ("files_changed", "--changed PATH", list[str], "Task summary: a file that was changed; repeatable."),
    ("commands_run", "--ran COMMAND", list[str], "Task summary: a command that was run; repeatable."),
    ("resume", "--resume TEXT", str, "Task summary: the exact next step."),
    ("plan", "--plan PATH", str, "Task summary: the plan file."),
    ("kind", "--kind", str, "Attention: direction, concern or thread."),
    ("raised_by", "--raised-by NAME", str, "Attention: who raised it."),
    ("answer", "--answer TEXT", str, "Question: its answer."),
)
