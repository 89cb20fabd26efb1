"""Runs a command, and writes its seconds and peak bytes to a file: `peak.py FILE COMMAND…`.

A child's peak starts at the size of its parent, so the parent has to be as small as this one.
"""

import os
import sys
import time
from pathlib import Path

if __name__ == "__main__":
    started = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), 0)
    unit = 1 if sys.platform == "darwin" else 1024
    Path(sys.argv[1]).write_text(f"{time.perf_counter() - started} {usage.ru_maxrss * unit}")
    sys.exit(os.waitstatus_to_exitcode(status))
