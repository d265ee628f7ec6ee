"""Holding a user's SQL to its limits, in a child process.

DuckDB looks at the clock only between batches of rows, and does not count the memory of the values that it computes.
"""

import faulthandler
import os
import pickle
import subprocess
import sys
import time
from contextlib import suppress
from tempfile import TemporaryFile

from eventlog.errors import InvalidInputError, MemError, StorageError
from projections import children, user_sql
from projections.user_sql import Job, Limits, Table, past_limit

_IDLE_MEGABYTES = 100  # Python and DuckDB, before any query
_RESULT_SHARE = 8  # the caller holds a result several times over as it prints it


def run(job: Job, limits: Limits) -> Table:
    with TemporaryFile() as request, TemporaryFile() as answer:
        pickle.dump((job, limits), request)
        request.seek(0)
        started = time.monotonic()
        with children.start(__name__, stdin=request, stdout=answer) as child:
            try:
                while child.poll() is None:
                    if _resident_bytes(child.pid) > (limits.megabytes + _IDLE_MEGABYTES) * 10**6:
                        raise past_limit("memory")
                    time.sleep(0.005)
            finally:
                child.kill()
        if child.returncode == 1 and 0 < limits.seconds <= time.monotonic() - started:
            raise past_limit("time")
        if child.returncode:
            raise StorageError(f"The query's process ended with code {child.returncode}.", "Try a simpler query.")
        answer.seek(0)
        result: Table | MemError = pickle.load(answer)
    if isinstance(result, MemError):
        raise result
    return result


def _resident_bytes(process: int) -> int:
    """Return 0 for a process that has ended, and on Windows, which has only DuckDB's own count."""
    with suppress(OSError, ValueError):
        if sys.platform == "linux":
            with open(f"/proc/{process}/statm", "rb") as pages:
                return int(pages.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        if os.name == "posix":
            return int(subprocess.run(["/bin/ps", "-o", "rss=", "-p", str(process)], capture_output=True).stdout) * 1024
    return 0


def _answer(job: Job, limits: Limits) -> bytes:
    if limits.seconds > 0:
        # This exits with code 1 from a thread that needs no interpreter lock, and even if the parent has died.
        faulthandler.dump_traceback_later(limits.seconds, exit=True)
    try:
        answer = pickle.dumps(user_sql.run(job, limits))
    except MemError as error:
        return pickle.dumps(error)
    if len(answer) * _RESULT_SHARE > limits.megabytes * 10**6:
        problem = f"The result is over {limits.megabytes / _RESULT_SHARE:g} MB."
        return pickle.dumps(InvalidInputError(problem, "Select fewer columns, or shorten them with left()."))
    return answer


if __name__ == "__main__":
    sys.stdout.buffer.write(_answer(*pickle.load(sys.stdin.buffer)))
    sys.stdout.flush()
    os._exit(0)  # skips DuckDB's slow unloading
