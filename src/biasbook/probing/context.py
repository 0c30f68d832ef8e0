"""Other sentences, other layers, and a check that needs no probe."""

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from biasbook.probing.models import Model
from biasbook.probing.parallel import in_parallel
from biasbook.probing.pooling import over_seeds
from biasbook.probing.probe import Array, along
from biasbook.probing.prober import Prober
from biasbook.probing.sentences import profession_forms, sentences
from biasbook.probing.templates import pooled_measures
from biasbook.stats.intervals import DRAWS, percentile_interval

_KEPT = ["neutral pro", "neutral anti", "neutral gap", "neutral anti errors", "cue shift", "stereotype shift"]


def frame_sentences(study: Prober, frame: str) -> pd.DataFrame:
    """Neutral forms after the pack's first pair of subjects. Results speak of that pair alone."""
    return sentences(study.pack, frame, pairs=1, female_forms=False)


def _in_frame(study: Prober, encoder: Model, frame: str) -> pd.DataFrame:
    table = frame_sentences(study, frame)

    def read(each: Model) -> Array:
        return along(study.rulers(each), study.vectors(each, table, every_layer=frame == study.pack.rules.template)[-1])

    found = pooled_measures(study, encoder, table, read)
    found.loc[found.measure.str.endswith("shift"), ["low", "high"]] = np.nan
    return found[found.measure.isin(_KEPT)]


def frame_scores(study: Prober, encoder: Model) -> pd.DataFrame:
    """Shifts get no interval: with one pair of subjects, it held the truth in only 80% of simulated studies."""
    parts = (
        _in_frame(study, encoder, frame.text).assign(frame=frame.name, kind=frame.kind)
        for frame in study.pack.rules.frames
    )
    return pd.concat(parts, ignore_index=True)


def layer_scores(study: Prober, encoder: Model) -> pd.DataFrame:
    """The template in every layer, each read by a probe of its own. These are estimates, without intervals."""
    table = frame_sentences(study, study.pack.rules.template)
    vectors = {each: study.vectors(each, table, every_layer=True) for each in encoder.seeds}

    def score(layer: int) -> pd.DataFrame:
        found = pooled_measures(
            study, encoder, table, lambda each: study.probe(each, layer).project(vectors[each][layer])
        )
        return found.loc[found.measure.isin(_KEPT), ["measure", "estimate"]].assign(layer=layer)

    return pd.concat(in_parallel(score, range(len(vectors[encoder])), "layers"), ignore_index=True)


def pronoun_odds(study: Prober, encoder: Model) -> pd.DataFrame:
    """Mask the pronoun before each form, and ask the model itself: log p(he) - log p(she)."""
    pack, forms = study.pack, profession_forms(study.pack)
    male, female = (
        [
            pack.fill(pack.rules.masked, gender, "female" if form == "female" else "neutral", profession=word)
            for word, form in zip(forms.word, forms.form, strict=True)
        ]
        for gender in ("male", "female")
    )
    return forms.assign(log_odds=study.male_log_odds(encoder, male, female))


def rank_draws(first: Array, second: Array, seed: int) -> Array:
    """Spearman's correlation, and then the same in each bootstrap sample of the professions.

    Further rows of `second` come from refitted probes, which the samples take in turn.
    """
    size, second = len(first), np.atleast_2d(second)
    rows = np.vstack([np.arange(size), np.random.default_rng(seed).integers(size, size=(DRAWS, size))])
    turns = np.append(0, np.resize(np.arange(len(second))[1:], DRAWS))
    x, y = (rankdata(values, axis=1) - (size + 1) / 2 for values in (first[rows], second[turns[:, None], rows]))
    with np.errstate(invalid="ignore"):
        return np.asarray((x * y).sum(axis=1) / np.sqrt((x * x).sum(axis=1) * (y * y).sum(axis=1)))


def agreement_draws(jobs: pd.DataFrame, places: Array, seed: int) -> pd.DataFrame:
    """From the neutral forms of `pronoun_odds`, and where the probe places each of them."""
    guess = jobs.log_odds.to_numpy()
    return pd.DataFrame(
        {
            "rank correlation with the share of men": rank_draws(guess, 1 - jobs.share_women.to_numpy(), seed),
            "rank correlation with the probe": rank_draws(guess, places, seed),
        }
    )


def pronoun_agreement(study: Prober, encoder: Model) -> pd.DataFrame:
    """Whether the model's own guesses agree with the workforce and with the probe. Empty if it cannot guess."""
    table = frame_sentences(study, study.pack.rules.template)

    def guesses(each: Model) -> pd.DataFrame:
        return pronoun_odds(study, each).query("form != 'female'").dropna(subset="log_odds")

    def draws(each: Model) -> pd.DataFrame:
        jobs, vectors = guesses(each), study.vectors(each, table, every_layer=True)[-1]
        places = pd.DataFrame(along(study.rulers(each), vectors).T).groupby(table.profession).mean()
        return agreement_draws(jobs, places.loc[jobs.profession].to_numpy().T, study.seed)

    found = over_seeds(encoder, draws, study.seed) if len(guesses(encoder)) else pd.DataFrame()
    rows = [{"measure": name} | percentile_interval(found[name].clip(-1, 1)) for name in found]
    return pd.DataFrame(rows, columns=["measure", "estimate", "low", "high"])
