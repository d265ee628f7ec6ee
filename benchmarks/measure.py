"""Run a command, and print its seconds and its peak memory in bytes.

On Linux a child's peak starts at its parent's, so the parent must be this small process and not the benchmark.
"""

import resource
import subprocess
import sys
import time

if __name__ == "__main__":
    start = time.perf_counter()
    subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(time.perf_counter() - start, peak * (1 if sys.platform == "darwin" else 1024))
