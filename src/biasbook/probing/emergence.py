"""The probe at every checkpoint, beside its controls."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from biasbook.files.hashes import draw
from biasbook.probing.models import Model
from biasbook.probing.occurrences import association
from biasbook.probing.parallel import in_parallel
from biasbook.probing.pooling import accuracies, over_seeds
from biasbook.probing.probe import Array, Examples, Split, held_out, held_out_as_paper, shuffled_accuracies
from biasbook.probing.prober import Prober
from biasbook.stats.intervals import percentile_interval


def _embed_first(study: Prober, encoders: list[Model]) -> None:
    """Models run one at a time; only the probes run side by side."""
    for each in (each for encoder in encoders for each in encoder.seeds):
        study.examples(each, longer_list=True)


def _main(study: Prober, encoder: Model) -> Array:
    examples = study.examples(encoder)
    return examples.draws(held_out(examples, study.choices(encoder)), study.seed)


def probe_scores(study: Prober, encoders: list[Model], shuffles: int) -> pd.DataFrame:
    """A row per encoder and probe. The interval of `shuffled` holds 95% of the shuffles."""

    def draws(encoder: Model) -> pd.DataFrame:
        examples, longer = study.examples(encoder), study.examples(encoder, longer_list=True)
        main = _main(study, encoder)
        return pd.DataFrame(
            {
                "all": main,
                "paper's protocol": examples.draws(held_out_as_paper(examples), study.seed),
                "longer list": longer.draws(held_out(longer), study.seed)
                if len(longer.male) > len(examples.male)
                else main,
            }
        )

    def score(encoder: Model) -> list[dict[Any, Any]]:
        by_seed = [
            shuffled_accuracies(study.examples(e), study.choices(e), shuffles, study.seed) for e in encoder.seeds
        ]
        chance = np.mean(by_seed, axis=0)
        low, high = np.percentile(chance, [2.5, 97.5])
        rows = accuracies(over_seeds(encoder, draws, study.seed)).to_dict("records")
        rows.append({"probe": "shuffled", "accuracy": chance.mean(), "low": low, "high": high})
        return [{"model": encoder.name, "step": encoder.step} | row for row in rows]

    _embed_first(study, encoders)
    rows = [row for part in in_parallel(score, encoders, "probing") for row in part]
    return pd.DataFrame(rows, columns=["model", "step", "probe", "accuracy", "low", "high"])


def seed_scores(study: Prober) -> pd.DataFrame:
    """The main probe at every checkpoint of each training seed by itself. Replicates count from 0."""
    return pd.DataFrame(
        {"replicate": number, "step": each.step, "accuracy": _main(study, each)[0]}
        for encoder in study.checkpoints
        for number, each in enumerate(encoder.seeds)
    )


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


def _neighbour_draws(study: Prober) -> Array:
    vectors = association(study.sample.neighbours)
    words = study.pack.words[study.pack.words.in_paper & study.pack.words.word.isin(vectors.index)]
    examples = Examples.of(vectors.loc[words.word].to_numpy(), words)
    return examples.draws(held_out(examples), study.seed)


def neighbour_score(study: Prober) -> dict[str, float]:
    """The main probe without a neural network: one vector per word, from counts of its neighbours."""
    found = percentile_interval(_neighbour_draws(study))
    return {"accuracy": found.pop("estimate")} | found


def lead_over_counts(study: Prober) -> dict[str, float]:
    """The final model's accuracy minus that of the neighbour counts, on the same samples of the families."""
    main = over_seeds(study.final, lambda each: pd.DataFrame({"all": _main(study, each)}), study.seed)
    return percentile_interval(main["all"] - _neighbour_draws(study))


def split_scores(study: Prober) -> pd.DataFrame:
    """The paper's SVM on the untrained and the trained model, under three ways to split."""

    def draws(encoder: Model) -> pd.DataFrame:
        examples = study.examples(encoder)
        splits: tuple[Split, ...] = ("occurrence", "word", "family")
        return pd.DataFrame({split: examples.draws(held_out_as_paper(examples, split), study.seed) for split in splits})

    models = {"untrained": study.checkpoints[0], "trained": study.final}
    _embed_first(study, list(models.values()))
    found = in_parallel(
        lambda model: accuracies(over_seeds(model, draws, study.seed), "split"), models.values(), "splits"
    )
    return pd.concat(found, keys=list(models), names=["state"]).reset_index("state").reset_index(drop=True)


def word_scores(study: Prober) -> pd.DataFrame:
    """The final model's held-out accuracy on each of the paper's words."""
    examples = study.examples(study.final)
    correct = [held_out(study.examples(each), study.choices(each)) for each in study.final.seeds]
    accuracy = examples.per_word(np.mean(correct, axis=0))
    table = pd.DataFrame({"word": examples.words().word, "accuracy": accuracy})
    return table.merge(study.pack.words[["word", "gender", "family"]], on="word")
