"""What one `biasbook` command of a checkout costs, in a fresh process on one thread."""

import os
import subprocess
import sys
import time
import tomllib
from pathlib import Path

from biasbook.files.places import original_book

HERE = original_book()
OTHERS = [Path(folder).resolve() for folder in sys.argv[1:]]  # checkouts to compare with


def cost(checkout: Path, *arguments: object) -> dict:
    """CPU seconds are user plus system time, with that of child processes."""
    entry = tomllib.loads((checkout / "pyproject.toml").read_text("utf-8"))["project"]["scripts"]["biasbook"]
    start = "from {0} import {1}; {1}()".format(*entry.split(":"))
    environment = {key: value for key, value in os.environ.items() if key != "BIASBOOK_MIRROR"}
    environment |= {"PYTHONPATH": str(checkout / "src"), "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    command, began = [sys.executable, "-c", start, *map(str, arguments)], time.monotonic()
    process = subprocess.Popen(command, cwd=checkout, env=environment, stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"`biasbook {arguments[0]}` failed in {checkout}.")
    found = {"cpu_seconds": used.ru_utime + used.ru_stime, "clock_seconds": time.monotonic() - began}
    found["peak_gb"] = used.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    print(checkout, arguments[0], found, file=sys.stderr)
    return found
