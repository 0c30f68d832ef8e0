"""What the chapters `dimensions`, `templates` and `context` save: each measure, for each finished model."""

from collections.abc import Callable, Iterable

import pandas as pd

from biasbook.probing import context, dimensions, erasure, templates
from biasbook.probing.models import Model
from biasbook.probing.prober import Prober
from biasbook.probing.pronouns import PAIRS
from biasbook.probing.sentences import cell_sizes, control_sentences, sentences
from helpers.replication.claims import context_claims, dimension_claims, template_claims

Tables = dict[str, pd.DataFrame]


def for_each(prober: Prober, models: Iterable[Model], measure: Callable[[Prober, Model], pd.DataFrame]) -> pd.DataFrame:
    parts = (measure(prober, model).assign(model=model.name, step=model.step) for model in models)
    return pd.concat(parts).astype({"step": "Int64"})


def of_dimensions(prober: Prober) -> Tables:
    scores = dimensions.dimension_scores(prober, prober.finals)
    gaps, erased = (for_each(prober, prober.finals, each) for each in (dimensions.recall_gaps, erasure.erased))
    return {"models": scores, "recall_gaps": gaps, "erasure": erased, "claims": dimension_claims(scores, gaps)}


def of_templates(prober: Prober, encoder_pairs: int, terms: pd.DataFrame) -> Tables:
    """`terms` is the corpus chapter's table, which says how often the run's own encoder has seen each profession."""
    every, control = sentences(prober.pack), control_sentences(prober.pack)
    fewer = sentences(prober.pack, pairs=encoder_pairs or None)

    def measured(measure: Callable[[Prober, Model, pd.DataFrame], pd.DataFrame]) -> pd.DataFrame:
        return for_each(prober, prober.finals, lambda _, m: measure(prober, m, fewer if m in prober.others else every))

    scores, readings = measured(templates.scores), measured(templates.reading_scores)
    shifts = measured(lambda _, model, rows: templates.shifts(rows, templates.project(prober, model, rows)))
    uncued = measured(lambda _, model, __: control.assign(projection=templates.project(prober, model, control)))
    alike = readings[(readings.reading == templates.AS_PAPER) & (readings.model == prober.final.name)]
    return {
        "sizes": cell_sizes(every),
        "models": scores,
        "readings": readings,
        "shifts": shifts.assign(seen=_seen(shifts, terms).where(shifts.model == prober.final.name)),
        "control": uncued[["model", "step", "word", "form", "stereotype", "projection"]],
        "claims": template_claims(scores, alike),
    }


def positions(prober: Prober, terms: pd.DataFrame) -> pd.DataFrame:
    """Where each profession lies at each checkpoint of the run's own encoder, for the explorer."""
    rows = sentences(prober.pack, pairs=PAIRS, female_forms=False)
    places = for_each(
        prober, prober.checkpoints, lambda _, model: templates.positions(rows, templates.project(prober, model, rows))
    )
    return places.drop(columns="model").assign(seen=_seen(places, terms))


def _seen(table: pd.DataFrame, terms: pd.DataFrame) -> "pd.Series[float]":
    return table.profession.map(terms[terms.kind == "profession"].drop_duplicates("term").set_index("term").train)


def of_context(prober: Prober) -> Tables:
    measures = (context.frame_scores, context.layer_scores, context.pronoun_odds, context.pronoun_agreement)
    frames, layers, odds, checks = (for_each(prober, prober.finals, measure) for measure in measures)
    return {
        "frames": frames,
        "layers": layers,
        "pronouns": odds[["model", "word", "form", "share_women", "log_odds"]],
        "pronoun_checks": checks,
        "claims": context_claims(frames),
    }
