from cli.call import Call
from cli.command import GIT, command


@command(GIT, "mem stale")
def stale(call: Call) -> None:
    """List the memories whose files have changed or gone.

    Each comes with the commit responsible.
    """
    from memreplay.render import review

    found = call.project.stale()
    call.show(found, "\n".join(map(review.stale_text, found)), if_empty="Nothing is stale.")
    if found and not call.json:
        call.note("Run `mem confirm ID` if one still holds; otherwise update or delete it.")
