from cli.call import Call
from cli.command import SETUP, command
from memreplay.render import one_line

_MOST_PROBLEMS = 20


@command(SETUP, "mem replay", at=True)
def replay(call: Call) -> None:
    """Rebuild the cache from the log, and print its digest.

    Reads keep themselves current, so this is needed only after a log file was edited by hand.
    """
    with call.progress() as progress:
        result = call.project.replay(progress)
    counts = ", ".join(f"{name}: {getattr(result, name):,}" for name in ("events", "memories", "conflicts", "problems"))
    call.show(result, f"{counts}\ndigest: {result.digest}")
    for problem in call.project.problems()[:_MOST_PROBLEMS]:
        call.note(one_line(f"{problem.scope} log, {problem.file}:{problem.line}: {problem.cause}"))
