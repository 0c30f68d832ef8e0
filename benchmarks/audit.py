"""`biasbook audit` on synthetic replies: time and memory at the paper's size and ten times it.

    python benchmarks/audit.py

Times are the CPU seconds of the whole command, on one thread.
"""

import csv
import json
import os
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
from report import record

from biasbook.analysis.conditions import load_conditions
from biasbook.measures import Lexicon

LEXICON = Lexicon()
REAL = [*sorted(LEXICON.roles["stop"]), *sorted(set().union(*LEXICON.roles.values()) - LEXICON.roles["stop"])]
WORDS = np.array([*REAL, *("".join(letters) for letters in product("bdfgklmnpr", "aeiou", "lmnrs", "bdkpt", "aeiou"))])
ZIPF = (weights := 1 / np.arange(1, len(WORDS) + 1)) / weights.sum()


def write_replies(path: Path, essays: int, *, as_sheet: bool) -> None:
    """13 conditions and 4 models, a score and five 30-word comments as JSON. A sheet adds essays and prompts."""
    random = np.random.default_rng(0)
    pool = [" ".join(words) for words in random.choice(WORDS, (20_000, 15), p=ZIPF)]  # two make a sentence that is new
    conditions = load_conditions().query("kind == 'study'").condition
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["essay_id", "condition", "model", "score", "feedback", *["essay", "prompt"] * as_sheet])
        for number in range(essays):
            sentences = [" ".join(words) for words in random.choice(WORDS, (25, 16), p=ZIPF)]
            essay = ". ".join(sentences) + "’s end."
            for condition, model in product(conditions, "abcd"):
                halves = random.integers(20_000, size=(5, 2))
                comments = [{"excerpt": sentences[a % 25], "comment": f"The {pool[a]} {pool[b]}."} for a, b in halves]
                comments[0]["comment"] += f' Reword "{sentences[0][:30]}".'
                row = [number, condition, model, 1 + halves.sum() % 6, json.dumps({"feedback": comments})]
                writer.writerow(row + [essay, f"Give feedback.\n\n{essay}"] * as_sheet)


def size() -> None:
    rows = []
    for essays, as_sheet in ((600, False), (6000, False), (600, True)):
        with tempfile.TemporaryDirectory() as folder:
            write_replies(path := Path(folder, "replies.csv"), essays, as_sheet=as_sheet)
            command = [sys.executable, "-m", "biasbook", "audit", str(path), "--score", "score", "--out", folder]
            process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=os.environ | {"OMP_NUM_THREADS": "1"})
            _, status, usage = os.wait4(process.pid, 0)
            if status:
                sys.exit("The audit failed.")
            rows.append(
                {
                    "input": "filled sheet, with essays and prompts" if as_sheet else "replies alone",
                    "replies": essays * 52,
                    "file_mb": round(path.stat().st_size / 1e6),
                    "cpu_seconds": usage.ru_utime + usage.ru_stime,
                    "peak_gb": usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6),
                }
            )
            print(rows[-1], file=sys.stderr)
    record("audit", [row | {"time_ratio": row["cpu_seconds"] / rows[0]["cpu_seconds"]} for row in rows])


if __name__ == "__main__":
    size()
