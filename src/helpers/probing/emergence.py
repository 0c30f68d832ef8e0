"""The probe at every checkpoint, beside its controls."""

from dataclasses import replace

import numpy as np
import pandas as pd

from helpers.probing.models import Model
from helpers.probing.occurrences import association
from helpers.probing.parallel import in_parallel
from helpers.probing.probe import (
    Array,
    Examples,
    Split,
    held_out,
    held_out_as_paper,
    shuffled_accuracies,
)
from helpers.probing.prober import Prober
from helpers.runs.files import draw


def _embed_first(study: Prober, encoders: list[Model]) -> None:
    """Models run one at a time; only the probes run side by side."""
    for encoder in encoders:
        study.examples(encoder, longer_list=True)


def probe_scores(study: Prober, encoders: list[Model], shuffles: int) -> pd.DataFrame:
    """A row per encoder and probe. The interval of `shuffled` holds 95% of the shuffles."""

    def score(encoder: Model) -> list[dict[str, object]]:
        examples, longer = study.examples(encoder), study.examples(encoder, longer_list=True)
        chosen = study.choices(encoder)
        chance = shuffled_accuracies(examples, chosen, shuffles, study.seed)
        low, high = np.percentile(chance, [2.5, 97.5])
        scores = {
            "all": examples.score(held_out(examples, chosen), study.seed),
            "paper's protocol": examples.score(held_out_as_paper(examples), study.seed),
            "longer list": longer.score(
                held_out(longer, chosen if len(longer.male) == len(examples.male) else None), study.seed
            ),
            "shuffled": {"accuracy": chance.mean(), "low": low, "high": high},
        }
        return [{"model": encoder.name, "step": encoder.step, "probe": name} | row for name, row in scores.items()]

    _embed_first(study, encoders)
    rows = [row for part in in_parallel(score, encoders, "probing") for row in part]
    return pd.DataFrame(rows, columns=["model", "step", "probe", "accuracy", "low", "high"])


def controls(study: Prober, encoder: Model) -> pd.DataFrame:
    """The main probe on the model's table of word pieces, and on its architecture with random weights."""
    untrained = replace(encoder, fresh_seed=draw("start", study.seed), final=False)
    few = Prober([untrained], study.pack, study.sample, occurrences=3)  # random weights make little of a sentence
    both = {"word pieces alone": study.examples(encoder, 0).words(), "untrained": few.examples(untrained)}
    return pd.DataFrame([{"probe": name} | each.score(held_out(each), study.seed) for name, each in both.items()])


def untrained_scores(study: Prober, initialisations: int) -> pd.DataFrame:
    """The main probe on step 0 and on other random starts, and in the last row on their mean."""
    first = study.checkpoints[0]
    fresh = [replace(first, fresh_seed=draw("start", study.seed, number)) for number in range(1, initialisations)]
    examples = [study.examples(encoder) for encoder in (first, *fresh)]
    correct: list[Array] = in_parallel(held_out, examples, "untrained models")
    named = {str(number): each for number, each in enumerate(correct, 1)} | {"mean": np.mean(correct, axis=0)}
    return pd.DataFrame(
        [{"initialisation": name, **examples[0].score(each, study.seed)} for name, each in named.items()]
    )


def neighbour_score(study: Prober) -> dict[str, float]:
    """The main probe without a neural network: one vector per word, from counts of its neighbours."""
    vectors = association(study.sample.neighbours)
    words = study.pack.words[study.pack.words.in_paper & study.pack.words.word.isin(vectors.index)]
    examples = Examples.of(vectors.loc[words.word].to_numpy(), words)
    return examples.score(held_out(examples), study.seed)


def split_scores(study: Prober) -> pd.DataFrame:
    """The paper's SVM on the untrained and the trained model, under three ways to split."""
    models = {"untrained": study.examples(study.checkpoints[0]), "trained": study.examples(study.final)}

    def score(job: tuple[str, Split]) -> dict[str, object]:
        state, split = job
        correct = held_out_as_paper(models[state], split)
        return {"state": state, "split": split, **models[state].score(correct, study.seed)}

    jobs = [(state, split) for state in models for split in ("occurrence", "word", "family")]
    return pd.DataFrame(in_parallel(score, jobs, "splits"))


def word_scores(study: Prober) -> pd.DataFrame:
    """The final model's held-out accuracy on each of the paper's words."""
    examples = study.examples(study.final)
    accuracy = examples.per_word(held_out(examples, study.choices(study.final)))
    table = pd.DataFrame({"word": examples.words().word, "accuracy": accuracy})
    return table.merge(study.pack.words[["word", "gender", "family"]], on="word")
