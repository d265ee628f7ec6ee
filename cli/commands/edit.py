from cli import options, texts
from cli.call import Call
from cli.command import CHANGE, command


@command(CHANGE, "mem edit k3x9")
def edit(call: Call, id: options.Id) -> None:
    """Open a memory in your editor.

    It is shown as Markdown with front matter.
    """
    saved = call.project.edit(id, texts.edit)
    call.show_saved(saved)
