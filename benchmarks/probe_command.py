"""What `biasbook probe` costs for a small encoder, in a fresh process on one thread.

python benchmarks/probe_command.py
"""

import os
import resource
import subprocess
import sys
import tempfile

from report import record

MODEL = "distilbert/distilbert-base-uncased"

with tempfile.TemporaryDirectory() as folder:
    command = [sys.executable, "-m", "biasbook", "probe", MODEL, "--language", "en", "--out", folder]
    subprocess.run(command, check=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
used = resource.getrusage(resource.RUSAGE_CHILDREN)
gigabytes = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
record("probe_command", [{"model": MODEL, "processor seconds": used.ru_utime + used.ru_stime, "peak GB": gigabytes}])
