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
from biasbook.probing.probe import Array, Examples, held_out, held_out_as_paper, shuffled_accuracies
from biasbook.probing.prober import Prober
from biasbook.probing.weighing import weigh


def _main(study: Prober, encoder: Model) -> Array:
    examples = study.examples(encoder)
    return examples.draws(held_out(examples, study.choices(encoder)), study.seed)


def probe_scores(study: Prober, encoders: list[Model], shuffles: int) -> pd.DataFrame:
    """A row per encoder and probe. The interval of `shuffled` holds 95% of the shuffles.

    Finished models are also scored on the pack's longer list of words, if it has one.
    """

    def draws(encoder: Model) -> pd.DataFrame:
        examples, longer = study.examples(encoder), study.examples(encoder, longer_list=encoder.final)
        found = pd.DataFrame({"all": _main(study, encoder)})
        found["paper's protocol"] = examples.draws(held_out_as_paper(examples), study.seed)
        if len(longer.male) > len(examples.male):
            found["longer list"] = longer.draws(held_out(longer), study.seed)
        return found

    def score(encoder: Model) -> list[dict[Any, Any]]:
        by_seed = [
            shuffled_accuracies(study.examples(e), study.choices(e), shuffles, study.seed) for e in encoder.seeds
        ]
        chance = np.mean(by_seed, axis=0)
        low, high = np.percentile(chance, [2.5, 97.5])
        rows = accuracies(over_seeds(encoder, draws, study.seed)).to_dict("records")
        rows.append({"probe": "shuffled", "accuracy": chance.mean(), "low": low, "high": high})
        return [{"model": encoder.name, "step": encoder.step} | row for row in rows]

    for each in (each for encoder in encoders for each in encoder.seeds):
        study.examples(each, longer_list=each.final)  # Models run one at a time; only the probes run side by side.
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
    """The main probe on step 0, and on other random starts."""
    first = study.checkpoints[0]
    fresh = [replace(first, fresh_seed=draw("start", study.seed, number)) for number in range(1, initialisations)]
    scores = [_main(study, each)[0] for each in (first, *fresh)]
    return pd.DataFrame({"initialisation": range(1, initialisations + 1), "accuracy": scores})


def neighbour_draws(study: Prober) -> Array:
    """The main probe without a neural network: one vector per word, from counts of its neighbours."""
    vectors = association(study.sample.neighbours)
    words = study.pack.words[study.pack.words.in_paper & study.pack.words.word.isin(vectors.index)]
    examples = Examples.of(vectors.loc[words.word].to_numpy(), words)
    return examples.draws(held_out(examples), study.seed)


def against_counts(study: Prober) -> pd.DataFrame:
    """The accuracy of the neighbour counts, and the final model's `lead` over it in the same samples of families."""
    main = over_seeds(study.final, lambda each: pd.DataFrame({"all": _main(study, each)}), study.seed)
    counts = neighbour_draws(study)
    return weigh(pd.DataFrame({"lead": main["all"] - counts, "neighbour counts": counts}))


def word_scores(study: Prober) -> pd.DataFrame:
    """The final model's held-out accuracy on each of the paper's words."""
    examples = study.examples(study.final)
    correct = [held_out(study.examples(each), study.choices(each)) for each in study.final.seeds]
    accuracy = examples.per_word(np.mean(correct, axis=0))
    table = pd.DataFrame({"word": examples.words().word, "accuracy": accuracy})
    return table.merge(study.pack.words[["word", "gender", "family"]], on="word")


def saved_probes(study: Prober) -> dict[int | None, dict[str, Any]]:
    """Each checkpoint's probe, fitted on all the words, in a form that JSON can hold."""
    probes = {each.step: study.probe(each) for each in study.checkpoints}
    return {step: {"weights": each.weights.tolist(), "intercept": each.intercept} for step, each in probes.items()}
