"""The demo build with its kernels and Sphinx, and a rebuild after one parameter of the analysis changes.

    python benchmarks/build.py [OTHER_CHECKOUT]

Another checkout's times are printed, and not recorded.
"""

import tempfile
from pathlib import Path

from report import record
from timing import HERE, OTHERS, cost

CHANGES = ("simulations=10", "top_words=10")  # one that a single chapter has, and one that most of Part II builds on

rows = []
with tempfile.TemporaryDirectory() as folder:
    for number, other in enumerate(OTHERS):
        cost(other, "build", "--run", Path(folder, str(number)))
    for done, name in enumerate(["demo", *(f"again, with {change}" for change in CHANGES)]):
        found = cost(HERE, "build", "--run", Path(folder, "run"), *(f"-p{change}" for change in CHANGES[:done]))
        rows.append({"build": name} | {key: round(found[key]) for key in ("cpu_seconds", "clock_seconds")})
record("build", rows)
