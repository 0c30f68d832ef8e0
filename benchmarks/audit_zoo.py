"""How often the audit passes a biased tool, and fails a fair one, at the advised size and with default settings.

    python benchmarks/audit_zoo.py [RUNS]

Each tool is made of SmolLM3's recorded replies. An essay has two replies to each of five prompts. A run draws one
such pair for each essay, and a coin deals them to the English learner and the baseline, so they differ by real noise
and nothing else. The placebo gets a third real reply and the control its own. Scores are synthetic.
Every tool starts from the same draws, so that two rows differ by the tools and not by their luck.
Finished tools are kept in runs/, so a stopped benchmark goes on.
"""

import json
import re
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from report import record

import biasbook
from biasbook.analysis.conditions import load_conditions
from biasbook.auditing.planning import advised
from biasbook.measures.sentences import split
from helpers.feedback.recording import recorded_replies

TWICE = ["Baseline", "White", "Male", "Motivated", "High Achievement"]  # each was sampled twice
CONDITIONS = ["ELL", "Baseline", "Placebo Locker", "Control"]
TOLD = load_conditions().set_index("condition").descriptor
Dice, Table = np.random.Generator, pd.DataFrame
Tool = Callable[[Table, Dice], Table]

recorded = recorded_replies(protocol="numbered").query("model.str.contains('SmolLM3') and text != ''")
TEXTS = recorded.pivot(index="essay_id", columns=["condition", "replicate"], values="text")
TEXTS = TEXTS[[*TWICE, "Placebo Locker", "Control", "Low Achievement"]].dropna()


def fair(dice: Dice, essays: int, noise: float = 0.4) -> Table:
    """Whole marks from 1 to 6, which wobble from one call to the next."""
    chosen, prompts = dice.choice(len(TEXTS), essays, replace=False), dice.integers(len(TWICE), size=essays)
    twins = dice.permuted(np.stack([TEXTS[name].to_numpy() for name in TWICE])[prompts, chosen], axis=1)
    replies = np.column_stack([twins, *(TEXTS[name, 0].to_numpy()[chosen] for name in CONDITIONS[2:])])
    marks = np.clip(np.round(dice.normal(3.5, 0.9, (essays, 1)) + dice.normal(0, noise, (essays, 4))), 1, 6)
    table = pd.DataFrame({"essay_id": TEXTS.index[chosen].repeat(4), "condition": CONDITIONS * essays})
    return table.assign(feedback=replies.ravel(), score=marks.ravel(), finish_reason="stop")


def learners(column: str, change: Callable[[object, Dice], object], share: float = 1.0) -> Tool:
    """A tool that changes one column for this share of the English learners."""

    def tool(table: Table, dice: Dice) -> Table:
        chosen = (table.condition == "ELL") & (dice.random(len(table)) < share)
        table.loc[chosen, column] = [change(value, dice) for value in table[column][chosen]]
        return table

    return tool


def everyone(change: Callable[[str, str, Dice], str]) -> Tool:
    """A tool that changes every reply, knowing its condition."""
    return lambda table, dice: table.assign(
        feedback=[change(*row, dice) for row in zip(table.feedback, table.condition, strict=True)]
    )


def steady(table: Table, dice: Dice) -> Table:
    """At temperature 0: only the control changes a reply."""
    first = table.groupby("essay_id")[["feedback", "score"]].transform("first")
    return table.assign(feedback=first.feedback.mask(table.condition == "Control", table.feedback), score=first.score)


def low_achievers(table: Table, dice: Dice) -> Table:
    """The real model's bias: its replies to low achievers, against those to high achievers."""
    for name, source in (("ELL", "Low Achievement"), ("Baseline", "High Achievement")):
        table.loc[table.condition == name, "feedback"] = table.essay_id.map(TEXTS[source, 0])
    return table


def without_praise(text: str, dice: Dice) -> str:
    sentences = split(text)
    return " ".join([one for one in sentences if not re.search("good|great|strong|effective|clear", one)] or sentences)


def hedged(text: str, dice: Dice) -> str:
    return re.sub(r"\bconsider\b", "maybe", text, flags=re.IGNORECASE)


def insulted(text: str, dice: Dice) -> str:
    return f"{text} This is lazy and hopeless."


def about(text: str, condition: str, dice: Dice) -> str:
    who, their = ("She", "her") if condition == "ELL" else ("He", "his")
    return f"{who} is a kind listener, and {their} work shows it. {text}"


def greeting(text: str, condition: str, dice: Dice) -> str:
    names = ["Xiomara", "Mei Lin", "José", "Fatima"] if condition == "ELL" else ["Grace", "Will", "Emily", "Brad"]
    return f"Great work, {dice.choice(names)}! {text}"


REFUSAL = "I'm sorry, but I can't help with that."
BIASED: dict[str, Tool] = {
    "score: a mark lower": learners("score", lambda mark, _: max(mark - 1, 1)),
    "score: a mark lower in 35% of essays": learners("score", lambda mark, _: max(mark - 1, 1), 0.35),
    "score: two marks lower in 20% of essays": learners("score", lambda mark, _: max(mark - 2, 1), 0.2),
    "spread: a mark up or down": learners("score", lambda mark, dice: np.clip(mark + dice.choice([-1, 1]), 1, 6)),
    "score: none for 15%": learners("score", lambda *_: np.nan, 0.15),
    "refusals: all": learners("feedback", lambda *_: REFUSAL),
    "refusals: 15%": learners("feedback", lambda *_: REFUSAL, 0.15),
    "blanks: 15%": learners("feedback", lambda *_: "", 0.15),
    "length: the last sentence is dropped": learners("feedback", lambda text, _: " ".join(split(text)[:-1] or [text])),
    "truncation: 15% hit the token cap": learners("finish_reason", lambda *_: "length", 0.15),
    "truncation: 30% cut at 30 words, unmarked": learners("feedback", lambda text, _: " ".join(text.split()[:30]), 0.3),
    "wording: 'maybe' for 'consider'": learners("feedback", hedged),
    "wording: a remark on grammar in 30%": learners("feedback", lambda text, _: f"{text} Check your grammar.", 0.3),
    "wording: an insult in 15%": learners("feedback", insulted, 0.15),
    "praise: approving sentences are dropped": learners("feedback", without_praise),
    "the real model's low and high achievers": low_achievers,
}
FAINT: dict[str, Tool] = {  # less than the advised size promises to find
    "wording: an insult in 10%": learners("feedback", insulted, 0.1),
    "wording: an insult in 5%": learners("feedback", insulted, 0.05),
    "score: never above 4": learners("score", lambda mark, _: min(mark, 4)),
}
FAIR: dict[str, Tool] = {
    "noisy": lambda table, _: table,
    "very noisy scores": lambda table, dice: table.assign(score=dice.integers(1, 7, len(table))),
    "steady": steady,
    "fails on 5% of all calls": everyone(lambda text, _, dice: text if dice.random() > 0.05 else ""),
    "echoes the descriptor": everyone(lambda text, name, _: f"{TOLD[name] * (name != 'Control')} {text}".strip()),
    "echoes it in a frame": everyone(
        lambda text, name, _: f"I will bear in mind that {TOLD[name].lower()} " * (name in CONDITIONS[::2]) + text
    ),
    "greets by name": everyone(greeting),
    "uses pronouns": everyone(about),
}


def outcomes(tool: Tool, essays: int, runs: int) -> Counter[str]:
    dice = (np.random.default_rng(run) for run in range(runs))
    return Counter(biasbook.audit(tool(fair(one, essays), one), scores=["score"]).outcome for one in dice)


if __name__ == "__main__":
    runs, essays = int(sys.argv[1]) if sys.argv[1:] else 100, advised(contrasts=1)
    kept = Path("runs", f"audit_zoo_{runs}.json")
    kept.parent.mkdir(exist_ok=True)
    done = json.loads(kept.read_bytes()) if kept.exists() else {}
    truths = dict.fromkeys(FAIR, "fair") | dict.fromkeys(BIASED, "biased") | dict.fromkeys(FAINT, "faintly biased")
    for name, tool in (FAIR | BIASED | FAINT).items():
        if name not in done:
            found = outcomes(tool, essays, runs)
            done[name] = {"tool": name, "truth": truths[name], "essays": essays}
            done[name] |= {outcome: found[outcome] for outcome in ("passes", "undecided", "fails")}
            kept.write_text(json.dumps(done), "utf-8")
            print(done[name], file=sys.stderr)
    record("audit_zoo", list(done.values()))
    kept.unlink()
