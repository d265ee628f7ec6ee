from typing import Annotated

from typer import Option

from cli.call import Call
from cli.command import EVERYDAY, command


@command(EVERYDAY, "mem ui --port 8000 --no-open")
def ui(
    call: Call,
    port: Annotated[
        int | None,
        Option(min=0, max=65535, metavar="N", help="The port; by default 7463, or any free port if that is taken."),
    ] = None,
    no_open: Annotated[bool, Option("--no-open", help="Only print the address; do not open a browser.")] = False,
) -> None:
    """Review and correct memories in a browser.

    Only this computer can reach the dashboard.
    """
    import sys
    import threading
    import webbrowser

    from cli.dashboard.server import USUAL_PORT, Dashboard

    dashboard = Dashboard(call.project.root, port)
    if port is None and dashboard.port != USUAL_PORT:
        call.note(f"Port {USUAL_PORT} is taken, so this dashboard is on port {dashboard.port}.")
    call.show({"url": dashboard.url}, dashboard.url)
    sys.stdout.flush()
    call.note("The address holds this run's token, so keep it to yourself. Ctrl+C stops the dashboard.")
    if not no_open:  # some browsers return only when they are closed
        threading.Thread(target=webbrowser.open, args=[dashboard.url], daemon=True).start()
    dashboard.serve()
