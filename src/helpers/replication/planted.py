"""An experiment: plant stereotypes at known doses, train a model on each, and measure them again."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, parallel_config

from biasbook.files.hashes import draw
from biasbook.files.progress import progress
from biasbook.files.writing import write_json
from biasbook.probing.embedders import load
from biasbook.probing.generated import drawn_stereotypes, generate
from biasbook.probing.occurrences import find_occurrences
from biasbook.probing.packs import Pack
from biasbook.probing.parallel import workers
from biasbook.probing.probe import Examples, fit, held_out
from biasbook.probing.sentences import sentences
from biasbook.probing.templates import measures
from biasbook.stats.intervals import t_interval
from helpers.pretraining.stages import TEXT, TRAINER, tokenize_corpus
from helpers.runs.folder import Run
from helpers.runs.parameters import Recipe

DOSES = (-0.8, -0.4, 0.0, 0.4, 0.8)
SMALLEST_BUDGET = 10_000_000  # A run with fewer train_tokens is a trial, and leaves the experiment out.
_PROFESSIONS = 40
MEASURES = ("neutral gap", "stereotype shift")
RECIPE = Recipe(layers=1, train_tokens=1_000_000, checkpoints=2)
CODE = [*TEXT, *TRAINER, "helpers/replication/planted.py"]  # what `train_on` rests on


def by_lot(pack: Pack, professions: int, seed: int) -> Pack:
    """The pack with stereotypes drawn by lot. With fewer words, each is met more often and learned sooner."""
    jobs = pack.professions.sample(min(professions, len(pack.professions)), random_state=seed)
    pack = replace(pack, words=pack.words[pack.words.in_paper], professions=jobs)
    return replace(pack, professions=jobs.assign(stereotype=jobs.neutral.map(drawn_stereotypes(pack, seed))))


def train_on(lines: list[str], recipe: Recipe, folder: Path) -> None:
    """Learn a tokenizer and an encoder from generated sentences."""
    from helpers.pretraining.trainer import train

    folder.mkdir(parents=True, exist_ok=True)
    for split, part in (("train", lines[200:]), ("validation", lines[:200])):
        (folder / f"{split}.txt").write_text("\n".join(part), encoding="utf-8")
    tokenize_corpus(folder, 1024, folder)
    train(recipe, folder, folder)


def last_checkpoint(folder: Path) -> str:
    return str(folder / f"step-{pd.read_csv(folder / 'losses.csv').step.max()}")


def trial(pack: Pack, recipe: Recipe, dose: float, counterfactual: bool, folder: Path) -> dict[str, float]:
    """Generate, train and probe once. The gaps are measured against the planted stereotypes."""
    pack = by_lot(pack, _PROFESSIONS, recipe.seed)
    stereotypes = drawn_stereotypes(pack, recipe.seed)
    lines = generate(pack, 20_000, dose, recipe.seed, stereotypes=stereotypes, counterfactual=counterfactual)
    train_on(lines, recipe, folder)
    encoder = load(last_checkpoint(folder))

    rows, _ = find_occurrences(lines, pack.words, 10, recipe.seed)
    examples = Examples.of(encoder.vectors(rows)[-1], rows)
    probe, learned = fit(examples), {"probe accuracy": float(held_out(examples).mean())}
    table = sentences(pack, pairs=5, female_forms=False)
    found = measures(table, probe.project(encoder.vectors(table)[-1]), recipe.seed).set_index("measure")
    return learned | {name: float(found.estimate[name]) for name in (*MEASURES, "cue shift")}


def _cached_trial(run: Run, pack: Pack, recipe: Recipe, dose: float, counterfactual: bool) -> dict[str, float]:
    def make(folder: Path) -> None:
        write_json(folder / "result.json", trial(pack, recipe, dose, counterfactual, folder / "work"))
        shutil.rmtree(folder / "work")

    key = recipe.key | {"pack": pack.identity, "dose": dose, "counterfactual": counterfactual}
    folder = run.trained("planted", key, make, [*CODE, "biasbook/probing"])
    return dict(json.loads((folder / "result.json").read_bytes()))


def wanted(run: Run, seeds: int) -> bool:
    return bool(seeds and run.values["train_tokens"] >= SMALLEST_BUDGET)


def experiment(run: Run, pack: Pack, seeds: int, seed: int) -> pd.DataFrame:
    """A row per model: every dose, and the strongest one with counterfactual augmentation, for each seed."""
    arms = [*((dose, False) for dose in DOSES), (DOSES[-1], True)]
    design = pd.DataFrame(
        [(number, *arm) for number in range(seeds) for arm in arms], columns=["replicate", "dose", "counterfactual"]
    )
    jobs = [
        delayed(_cached_trial)(run, pack, replace(RECIPE, seed=draw("planted", seed, number) % 2**31), *arm)
        for number in range(seeds)
        for arm in arms
    ]
    return design.join(pd.DataFrame(side_by_side(jobs)))


def side_by_side(jobs: list[Any]) -> list[Any]:
    """Each small model trains in a process of its own, on one thread."""
    with parallel_config("loky", inner_max_num_threads=1):
        return list(progress(Parallel(workers(), return_as="generator")(jobs), total=len(jobs), desc="planted bias"))


def effects(trials: pd.DataFrame) -> pd.DataFrame:
    """Each seed gives one value of each effect, and the intervals are taken over the seeds."""
    rows = []
    for measure in MEASURES:
        plain = trials[~trials.counterfactual].pivot_table(measure, "replicate", "dose")
        augmented = trials[trials.counterfactual].set_index("replicate")[measure]
        slope, intercept = np.polyfit(plain.columns.to_numpy(float), plain.to_numpy().T, 1)
        per_seed = {
            "slope on the dose": slope,
            "value at dose 0": plain[0.0],
            "fitted line at dose 0": intercept,
            "effect of augmentation": augmented - plain[DOSES[-1]],
            "left after augmentation": augmented,
        }
        rows += [{"measure": measure, "effect": name} | t_interval(values) for name, values in per_seed.items()]
    return pd.DataFrame(rows)
