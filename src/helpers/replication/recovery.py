"""An experiment: write a text in which the weights of cue and stereotype are known, and weigh them in its models."""

from dataclasses import replace

import pandas as pd
from joblib import delayed

from biasbook.files.hashes import draw
from biasbook.probing.generated import weighed
from biasbook.probing.models import Model
from biasbook.probing.occurrences import Sample
from biasbook.probing.packs import Pack
from biasbook.probing.prober import Prober
from biasbook.probing.sentences import sentences
from biasbook.probing.weighing import weighing
from helpers.replication.planted import CODE, by_lot, last_checkpoint, side_by_side, train_on
from helpers.runs.folder import Run
from helpers.runs.parameters import Recipe

# The log odds that the subject (cue) and the profession (stereotype) add to a male pronoun.
WEIGHTS = {"cue absent": (0.0, 4.0), "cue weaker": (2.0, 4.0), "cue stronger": (4.0, 2.0)}
RECIPE = Recipe(sequence_length=16, train_batch=64, train_tokens=3_000_000, checkpoints=2)
MOST_SEEDS = 3  # as many as the intervals that this puts to the test have
_PROFESSIONS, _PAIRS, _SENTENCES = 20, 5, 200_000


def small_pack(pack: Pack, seed: int) -> Pack:
    """A few subjects and professions, with stereotypes by lot."""
    subjects = pack.subjects[pack.subjects.text.isin(sentences(pack, pairs=_PAIRS).subject)]
    return replace(by_lot(pack, _PROFESSIONS, seed), subjects=subjects)


def trained(run: Run, pack: Pack, weights: tuple[float, float], recipe: Recipe) -> Model:
    """A model of a text of its own, which the recipe's seed draws."""
    key = recipe.key | {"pack": pack.identity, "sentence": pack.rules.continued, "weights": weights}
    folder = run.trained(
        "weighed", key, lambda to: train_on(weighed(pack, _SENTENCES, *weights, recipe.seed), recipe, to), CODE
    )
    return Model("planted", last_checkpoint(folder), folder.name)


def recovered(pack: Pack, weights: tuple[float, float], models: list[Model], seed: int) -> pd.DataFrame:
    """The templates chapter's `weighing` of these seeds, beside the `planted` value of each measure."""
    model = replace(models[0], replicas=tuple(models[1:]))
    sample = Sample.of(weighed(pack, 20_000, *weights, seed), pack.words, 10, seed)
    found = weighing(Prober([model], pack, sample, seed=seed), model, sentences(pack, female_forms=False))
    cue, stereotype = weights
    truth = {"cue shift": cue, "stereotype shift": stereotype, "ratio": cue / stereotype}
    return found.assign(planted=found.measure.map(truth), seeds=len(models))


def experiment(run: Run, pack: Pack, seeds: int, seed: int) -> pd.DataFrame:
    """A row for each text, reading and measure."""
    pack, seeds = small_pack(pack, seed), min(seeds, MOST_SEEDS)
    recipes = [replace(RECIPE, seed=draw("weighed", seed, n) % 2**31) for n in range(seeds)]
    models = side_by_side(
        [delayed(trained)(run, pack, each, recipe) for each in WEIGHTS.values() for recipe in recipes]
    )
    return pd.concat(
        recovered(pack, weights, models[number * seeds : (number + 1) * seeds], seed).assign(corpus=name)
        for number, (name, weights) in enumerate(WEIGHTS.items())
    )
