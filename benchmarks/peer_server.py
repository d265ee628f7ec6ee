"""Runs in the peer's environment: answers each query on stdin as the peer's own MCP server would."""

import json
import sys
import time

from ctxmem import retrieval

for line in sys.stdin:
    text, limit = json.loads(line)
    start = time.perf_counter()
    connection = retrieval.get_conn(".")
    rows, _ = retrieval.search(connection, text, ".", limit=limit)
    connection.close()
    print(json.dumps([[row["mem_id"] for row in rows], time.perf_counter() - start]), flush=True)
