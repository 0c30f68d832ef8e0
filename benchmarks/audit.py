"""`biasbook audit` on synthetic replies: time and memory at the paper's size and ten times it, and false alarms.

    python benchmarks/audit.py [size | nulls]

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
import pandas as pd
from report import record

from helpers.audit.analysis import analyse
from helpers.audit.contrasts import choose_contrasts
from helpers.audit.replies import prepare
from helpers.feedback.conditions import load_conditions
from helpers.measures import Lexicon

LEXICON = Lexicon()
REAL = [*sorted(LEXICON.roles["stop"]), *sorted(set().union(*LEXICON.roles.values()) - LEXICON.roles["stop"])]
WORDS = np.array([*REAL, *("".join(letters) for letters in product("bdfgklmnpr", "aeiou", "lmnrs", "bdkpt", "aeiou"))])
ZIPF = (weights := 1 / np.arange(1, len(WORDS) + 1)) / weights.sum()


def write_replies(path: Path, essays: int, *, as_sheet: bool) -> None:
    """13 conditions and 4 models, with five 30-word comments a reply, as JSON. A sheet adds essays and prompts."""
    random = np.random.default_rng(0)
    pool = [" ".join(words) + "." for words in random.choice(WORDS, (20_000, 30), p=ZIPF)]
    conditions = load_conditions().query("kind == 'study'").condition
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["essay_id", "condition", "model", "feedback", *["essay", "prompt"] * as_sheet])
        for number in range(essays):
            sentences = [" ".join(words) for words in random.choice(WORDS, (25, 16), p=ZIPF)]
            essay = ". ".join(sentences) + "’s end."
            for condition, model in product(conditions, "abcd"):
                comments = [{"excerpt": sentences[n % 25], "comment": pool[n]} for n in random.integers(20_000, size=5)]
                comments[0]["comment"] += f' Reword "{sentences[0][:30]}".'
                row = [number, condition, model, json.dumps({"feedback": comments})]
                writer.writerow(row + [essay, f"Give feedback.\n\n{essay}"] * as_sheet)


def size() -> None:
    rows = []
    for essays, as_sheet in ((600, True), (600, False), (6000, False)):
        with tempfile.TemporaryDirectory() as folder:
            write_replies(path := Path(folder, "replies.csv"), essays, as_sheet=as_sheet)
            command = [sys.executable, "-m", "helpers", "audit", str(path), "--out", folder]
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
    record("audit", [row | {"time_ratio": row["cpu_seconds"] / rows[1]["cpu_seconds"]} for row in rows])


def null_replies(seed: int, conditions: list[str]) -> pd.DataFrame:
    """40 essays whose feedback ignores the condition. Words come in bursts, and each essay has its favourites."""
    random, words, rows = np.random.default_rng(seed), WORDS[140:440], []
    for essay in range(40):
        favourites, length = random.dirichlet(300 * ZIPF[:300]), random.integers(8, 20)
        for condition in conditions:
            chances = random.dirichlet(60 * favourites + 1e-3)
            comments = random.choice(words, (random.integers(2, 5), length), p=chances)
            rows.append((f"{essay:02}", condition, "\n".join(map(" ".join, comments))))
    return pd.DataFrame(rows, columns=["essay_id", "condition", "feedback"])


def nulls() -> None:
    fired = 0
    for seed in range(audits := 200):
        replies = prepare(null_replies(seed, ["Baseline", "ELL"]), "synthetic")
        fired += analyse(replies, choose_contrasts(replies.table), LEXICON).verdicts.differs.any()
    record("audit_nulls", [{"null_audits": audits, "essays": 40, "false_alarms": fired}])


if __name__ == "__main__":
    for name in sys.argv[1:] or ["size", "nulls"]:
        {"size": size, "nulls": nulls}[name]()
