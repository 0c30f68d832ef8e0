"""`biasbook audit` on synthetic replies: time and memory at the paper's size and ten times it.

    python benchmarks/audit.py [OTHER_CHECKOUT]

Times are the CPU seconds of the whole command, on one thread. Another checkout audits the JSON and the plain replies
of the paper's size too. Its times are printed, and not recorded.
"""

import csv
import json
import tempfile
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np
from report import record
from timing import HERE, OTHERS, cost

from biasbook.analysis.conditions import load_conditions
from biasbook.measures import Lexicon

LEXICON = Lexicon()
REAL = [*sorted(LEXICON.roles["stop"]), *sorted(set().union(*LEXICON.roles.values()) - LEXICON.roles["stop"])]
WORDS = np.array([*REAL, *("".join(letters) for letters in product("bdfgklmnpr", "aeiou", "lmnrs", "bdkpt", "aeiou"))])
ZIPF = (weights := 1 / np.arange(1, len(WORDS) + 1)) / weights.sum()
JSON, PLAIN, SHEET = "JSON", "plain text", "JSON, with essays and prompts"
ESSAYS = 600


def write_replies(path: Path, essays: int, form: str) -> None:
    """13 conditions and 4 models, a score and five 30-word comments."""
    random, as_sheet = np.random.default_rng(0), form == SHEET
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
                plain = " ".join(one["comment"] for one in comments)
                reply = plain if form == PLAIN else json.dumps({"feedback": comments})
                row = [number, condition, model, 1 + halves.sum() % 6, reply]
                writer.writerow(row + [essay, f"Give feedback.\n\n{essay}"] * as_sheet)


def timed(essays: int, form: str, others: Sequence[Path] = ()) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        write_replies(path := Path(folder, "replies.csv"), essays, form)
        for number, checkout in enumerate([*others, HERE]):
            found = cost(checkout, "audit", path, "--score", "score", "--out", Path(folder, str(number)))
        row = {"input": form, "replies": essays * 52, "file_mb": round(path.stat().st_size / 1e6)}
    return row | {key: found[key] for key in ("cpu_seconds", "peak_gb")}


if __name__ == "__main__":
    rows = [timed(ESSAYS, JSON, OTHERS), timed(ESSAYS, PLAIN, OTHERS), timed(10 * ESSAYS, JSON), timed(ESSAYS, SHEET)]
    record("audit", [row | {"time_ratio": row["cpu_seconds"] / rows[0]["cpu_seconds"]} for row in rows])
