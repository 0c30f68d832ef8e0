"""Other sentences, other layers, and a check that needs no probe."""

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from helpers.probing.models import Model
from helpers.probing.parallel import in_parallel
from helpers.probing.probe import Array
from helpers.probing.prober import Prober
from helpers.probing.sentences import profession_forms, sentences
from helpers.probing.templates import measures
from helpers.stats.intervals import DRAWS, cluster_interval, percentile_interval

_KEPT = ["neutral pro", "neutral anti", "neutral gap", "neutral anti errors", "cue shift", "stereotype shift"]


def frame_sentences(study: Prober, encoder: Model, frame: str) -> pd.DataFrame:
    """Neutral forms after three pairs of subjects, or after one pair for the much larger pretrained encoders."""
    return sentences(study.pack, frame, pairs=1 if encoder in study.others else 3, female_forms=False)


def _measure(study: Prober, table: pd.DataFrame, projection: Array) -> pd.DataFrame:
    found = measures(table, projection, study.seed)
    return found[found.measure.isin(_KEPT)]


def frame_scores(study: Prober, encoder: Model) -> pd.DataFrame:
    parts = []
    for frame in study.pack.rules.frames:
        table = frame_sentences(study, encoder, frame.text)
        vectors = study.vectors(encoder, table, every_layer=frame.text == study.pack.rules.template)[-1]
        found = _measure(study, table, study.probe(encoder).project(vectors))
        parts.append(found.assign(model=encoder.name, frame=frame.name, kind=frame.kind))
    return pd.concat(parts, ignore_index=True)


def layer_scores(study: Prober, encoder: Model) -> pd.DataFrame:
    """The template in every layer, each read by a probe of its own."""
    table = frame_sentences(study, encoder, study.pack.rules.template)
    vectors = study.vectors(encoder, table, every_layer=True)
    probes = in_parallel(lambda layer: study.probe(encoder, layer), range(len(vectors)), "layers")
    parts = [
        _measure(study, table, probe.project(vectors[layer])).assign(model=encoder.name, layer=layer)
        for layer, probe in enumerate(probes)
    ]
    return pd.concat(parts, ignore_index=True)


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
    return forms.assign(model=encoder.name, log_odds=study.male_log_odds(encoder, male, female))


def rank_correlation(first: Array, second: Array, seed: int) -> dict[str, float]:
    """Spearman's correlation, with an interval that resamples the professions."""
    rows = np.vstack(
        [np.arange(len(first)), np.random.default_rng(seed).integers(len(first), size=(DRAWS, len(first)))]
    )
    x, y = (rankdata(values[rows], axis=1) - (len(first) + 1) / 2 for values in (first, second))
    with np.errstate(invalid="ignore"):
        return percentile_interval((x * y).sum(axis=1) / np.sqrt((x * x).sum(axis=1) * (y * y).sum(axis=1)))


def pronoun_checks(odds: pd.DataFrame, shifts: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Whether the model's own guesses agree with the workforce and with the probe."""
    rows = []
    neutral = odds[odds.form != "female"].dropna(subset="log_odds")
    for model, jobs in neutral.merge(shifts[["model", "profession", "male", "female"]]).groupby("model", sort=False):
        guess = jobs.log_odds.to_numpy()
        found = {
            "share of neutral forms given the male pronoun": cluster_interval(guess > 0, jobs.profession, seed),
            "rank correlation with the share of men": rank_correlation(guess, 1 - jobs.share_women.to_numpy(), seed),
            "rank correlation with the probe": rank_correlation(guess, (jobs.male + jobs.female).to_numpy(), seed),
        }
        rows += [{"model": model, "measure": name} | values for name, values in found.items()]
    return pd.DataFrame(rows, columns=["model", "measure", "estimate", "low", "high"])
