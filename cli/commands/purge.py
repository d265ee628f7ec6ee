from cli import options
from cli.call import Call
from cli.command import CHANGE, command
from memreplay.render import clip, counted, one_line


@command(CHANGE, "mem purge k3x9")
def purge(call: Call, id: options.Id, yes: options.Yes = False) -> None:
    """Erase a leaked memory's text for good.

    It goes from the log, the private copy and the caches, but not from git history. Asks first.
    """
    target = call.project.purge_target(id)
    call.confirm(f"Erase [{target.id}] {clip(one_line(target.title), 60)} for good?", yes)
    done = call.project.purge(target.id)
    count = len(done.removed)
    lines = [f"purged {done.id}: removed {counted(count, 'log file')}, and deleted the caches"]
    lines += [f"purged {copy}, the private memory that it was shared from" for copy in done.copies]
    if done.history:
        lines += [
            "Git history still has the text, in:",
            *(f"  {one_line(path)} (since {commit[:10]})" for path, commit in done.history.items()),
            "- If it is a secret, revoke it now: everyone who fetched those commits has it.",
            f"- Run `mem commit` and push. Teammates then pull, and run `mem purge {done.id}` for their own copies.",
            "- To erase it from history too, run `git filter-repo --invert-paths` with a `--path` for each file above, "
            "force-push, and have everyone clone again.",
        ]
    elif done.scope == "project":
        lines.append(
            "No branch here has the text. If it was ever staged, committed or pushed, git history may still have it: "
            "revoke any secret in it."
        )
    lines += [f"The worktree {one_line(root)} has the text too: run the same purge there." for root in done.worktrees]
    call.show(done, "\n".join(lines))
    if call.json and done.history:
        call.note("Git history still has the text: revoke any secret in it, and rewrite history to erase it.")
