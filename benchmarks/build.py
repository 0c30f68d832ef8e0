"""The demo build beside that of the first release, and a rebuild after one parameter of the analysis changes.

It needs the repository's history. Times are those of the whole command with its kernels and Sphinx, each on one thread.
"""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

from report import record

from biasbook.files.places import original_book

RELEASE = "bb9fd53"
OLD, FULL = f"demo at {RELEASE}", "demo"
CHANGES = ("simulations=10", "top_words=10")  # one that a single chapter has, and one that most of Part II builds on


def timed(name: str, book: Path, run: Path, *settings: str) -> dict:
    environment = {key: value for key, value in os.environ.items() if key != "BIASBOOK_MIRROR"}
    environment |= {"PYTHONPATH": str(book / "src"), "OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-m", "biasbook", "build", "--run", str(run), *(f"-p{one}" for one in settings)]
    started = time.monotonic()
    _, status, usage = os.wait4(subprocess.Popen(command, cwd=book, env=environment, stdout=sys.stderr).pid, 0)
    if status:
        sys.exit("The build failed.")
    return {name: (usage.ru_utime + usage.ru_stime, time.monotonic() - started)}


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


def main() -> None:
    seconds, rows = {}, []
    for side in (released, current):
        with tempfile.TemporaryDirectory() as folder:
            seconds |= side(Path(folder))
    for name, (cpu, clock) in seconds.items():
        baseline = OLD if name in (OLD, FULL) else FULL
        rows.append(
            {"build": name, "cpu_seconds": round(cpu), "clock_seconds": round(clock), "baseline": baseline}
            | {"cpu_ratio": round(seconds[baseline][0] / cpu, 1), "clock_ratio": round(seconds[baseline][1] / clock, 1)}
        )
    record("build", rows)


if __name__ == "__main__":
    main()
