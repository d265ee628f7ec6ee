from cli import options, texts
from cli.call import Call
from cli.command import CHANGE, command
from memreplay import render
from memreplay.writing import notes


@command(CHANGE, "mem edit k3x9")
def edit(call: Call, id: options.Id) -> None:
    """Open a memory in your editor.

    It is shown as Markdown with front matter.
    """
    memory = call.project.get(id)
    saved = texts.edit(notes.editable(memory), lambda text: notes.save_edit(call.project.store, memory, text))
    call.show(saved, render.saved(saved))
