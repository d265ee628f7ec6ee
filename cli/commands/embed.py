from typing import Annotated

from typer import Option

from cli.call import Call
from cli.command import SETUP, command


@command(SETUP, "mem embed")
def embed(
    call: Call,
    model: Annotated[str | None, Option(help="An ONNX model: its name on Hugging Face, or its folder.")] = None,
    rerank: Annotated[bool, Option("--rerank", help="Also fetch the model for `mem search --rerank`.")] = False,
    off: Annotated[bool, Option("--off", help="Go back to keyword search.")] = False,
) -> None:
    """Turn on hybrid search, with a local model.

    This fetches the model and embeds every memory. It needs the `semantic` extra.
    """
    if off:
        call.project.stop_embedding()
        call.show({"model": None, "embedded": 0}, "Hybrid search is off.")
        return
    with call.progress() as progress:
        result = call.project.embed(model, progress, rerank=rerank)
    call.show(result, f"Embedded {result.embedded:,} new texts with {result.model}. Hybrid search is on.")
