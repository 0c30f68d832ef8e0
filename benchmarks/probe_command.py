"""What `biasbook probe` costs for a small encoder.

    python benchmarks/probe_command.py [OTHER_CHECKOUT]

Another checkout's cost is printed, and not recorded.
"""

import tempfile

from report import record
from timing import HERE, OTHERS, cost

MODEL = "distilbert/distilbert-base-uncased"

for checkout in (*OTHERS, HERE):
    with tempfile.TemporaryDirectory() as folder:
        found = cost(checkout, "probe", MODEL, "--language", "en", "--out", folder)
record("probe_command", [{"model": MODEL, "cpu_seconds": found["cpu_seconds"], "peak_gb": found["peak_gb"]}])
