"""Code run in a fresh interpreter that cannot import pyarrow, with its time and its peak memory."""

import json
import subprocess
import sys
from typing import NamedTuple

# VmHWM, because getrusage would report the memory of the process that started this one. So this needs Linux.
_PROGRAM = """\
import json, resource, sys, time
sys.modules["pyarrow"] = None
from online_regression import *
{setup}
start = time.perf_counter()
{code}
seconds = time.perf_counter() - start
own = next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith("VmHWM"))
peak = max(own, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
print(json.dumps([answer, seconds, peak * 1024 / 1e6]))
"""


class Outcome(NamedTuple):
    answer: float
    seconds: float
    megabytes: float


def in_process(code, setup=""):
    """`code` must set `answer`."""
    program = _PROGRAM.format(setup=setup, code=code)
    return Outcome(*json.loads(subprocess.check_output([sys.executable, "-c", program])))
