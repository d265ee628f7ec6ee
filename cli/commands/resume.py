from cli.call import Call
from cli.command import EVERYDAY, command


@command(EVERYDAY, "mem resume")
def resume(call: Call) -> None:
    """Say where work stands.

    It shows the branch, the last task summary and what is still open.
    """
    found = call.project.resume()
    call.show(found, found.text)
