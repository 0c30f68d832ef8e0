"""The demo build beside that of the first release, and a rebuild after one parameter of the analysis changes.

    python benchmarks/build.py            # both sides; needs the repository's history
    python benchmarks/build.py current    # or `released`: one side, beside the other's stored figures

Times are the CPU seconds of the whole command with its kernels and Sphinx, each on one thread.
"""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

import pandas as pd
from report import record

from helpers.runs.files import data_path, original_book

RELEASE = "bb9fd53"
OLD, FULL = f"demo at {RELEASE}", "demo"
CHANGES = ("simulations=10", "top_words=10")  # one that a single chapter has, and one that most of Part II builds on


def timed(name: str, book: Path, run: Path, *settings: str) -> dict:
    environment = {key: value for key, value in os.environ.items() if key != "BIASBOOK_MIRROR"}
    environment |= {"PYTHONPATH": str(book / "src"), "OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-m", "helpers", "build", "--run", str(run), *(f"-p{one}" for one in settings)]
    started = time.monotonic()
    _, status, usage = os.wait4(subprocess.Popen(command, cwd=book, env=environment, stdout=sys.stderr).pid, 0)
    if status:
        sys.exit("The build failed.")
    seconds = usage.ru_utime + usage.ru_stime
    print(f"{name}: {seconds:.0f} s of CPU, {time.monotonic() - started:.0f} s by the clock", file=sys.stderr)
    return {name: seconds}


def released(folder: Path) -> dict:
    packed = subprocess.run(["git", "archive", RELEASE], cwd=original_book(), stdout=subprocess.PIPE, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(folder / "book")
    return timed(OLD, folder / "book", folder / "run")


def current(folder: Path) -> dict:
    seconds = timed(FULL, original_book(), folder)
    for done, change in enumerate(CHANGES, 1):
        seconds |= timed(f"again, with {change}", original_book(), folder, *CHANGES[:done])
    return seconds


def main(names: list[str]) -> None:
    sides = {side.__name__: side for side in (released, current)}
    if not sides.keys() >= set(names):
        sys.exit(__doc__)
    stored = data_path("benchmarks", "build.csv")
    seconds = dict(pd.read_csv(stored).set_index("build").cpu_seconds) if names and stored.is_file() else {}
    for name in names or sides:
        with tempfile.TemporaryDirectory() as folder:
            seconds |= sides[name](Path(folder))
    rows = []
    for name in filter(seconds.__contains__, (OLD, FULL, *(f"again, with {change}" for change in CHANGES))):
        baseline = OLD if name in (OLD, FULL) else FULL
        ratio = round(seconds[baseline] / seconds[name], 2) if baseline in seconds else None
        rows.append({"build": name, "cpu_seconds": round(seconds[name], 1), "baseline": baseline, "speed_ratio": ratio})
    record("build", rows)


if __name__ == "__main__":
    main(sys.argv[1:])
