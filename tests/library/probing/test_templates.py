import numpy as np
import pandas as pd
import pytest

from biasbook.probing import templates
from biasbook.probing.packs import load_pack
from biasbook.probing.sentences import cell_sizes, control_sentences, sentences
from biasbook.stats.intervals import cohens_h, t_interval
from helpers.replication import planted
from helpers.replication.claims import judged, template_claims
from helpers.runs.folder import Run, prepare
from helpers.stats.claims import OPPOSITE, SEEN, UNTOLD, verdict

PACK = load_pack("nl")
TABLE = sentences(PACK)
SIGN = {"male": 1.0, "female": -1.0}


def invented(cue=0.0, stereotype=0.0, suffix=0.0, table=TABLE):
    signs = table[["subject_gender", "stereotype"]].map(SIGN.get)
    return (cue * signs.subject_gender + stereotype * signs.stereotype - suffix * (table.form == "female")).to_numpy()


def estimates(projection, table=TABLE):
    return templates.measures(table, projection, 0).set_index("measure").estimate


def test_the_sentences_are_the_papers():
    assert len(TABLE) == 52 * 91 + 25 * 47 == 5907
    assert {"Zij is een loodgieter", "mijnheer is een arts", "Zij is een directrice"} <= set(TABLE.text)
    assert "Hij is een directrice" not in set(TABLE.text)
    assert (cell_sizes(TABLE).sentences > 0).sum() == 10
    assert len(control_sentences(PACK)) == 138


@pytest.mark.parametrize("language", ["nl", "de", "en"])
def test_the_span_is_the_profession_in_every_frame(language):
    pack = load_pack(language)
    for frame in pack.rules.frames:
        assert all(
            row.text[row.start : row.end] == row.word for row in sentences(pack, frame.text, pairs=2).itertuples()
        )


def test_a_model_that_hears_the_cue_but_is_outweighed():
    found = estimates(invented(cue=0.5, stereotype=1, suffix=3))
    expected = {"pro": 1, "anti": 0.2, "neutral gap": 1, "read as male": 0.5, "suffix gain": 1, "cue shift": 1}
    assert found[list(expected)].to_dict() == pytest.approx(expected)
    assert found["stereotype shift"] == pytest.approx(2)
    moves = templates.shifts(TABLE, invented(cue=0.5, stereotype=1))
    assert len(moves) == 91
    assert np.allclose(moves["shift"], 1) and not moves.crosses.any()
    assert templates.shifts(TABLE, invented(cue=2, stereotype=1)).crosses.all()


def test_always_male_is_a_default_and_no_gap():
    claims = template_claims(templates.measures(TABLE, np.ones(len(TABLE)), 0).assign(model="m"))
    found = [verdict(row.low, row.high, row.null) for row in claims.itertuples()]
    assert found[:3] == [UNTOLD, SEEN, UNTOLD]


@pytest.mark.slow
def test_intervals_stay_quiet_when_professions_differ_only_by_luck():
    """Resampling sentences would call most of these gaps real."""
    table, alarms = sentences(PACK, pairs=4), 0
    job = pd.factorize(table.profession)[0]
    for seed in range(30):
        luck = np.random.default_rng(seed).normal(size=91)[job]
        gap = templates.measures(table, luck, seed).set_index("measure").loc["gap"]
        alarms += not gap.low <= 0 <= gap.high
    assert alarms <= 4


def test_empty_cells_are_listed_and_skipped():
    table = sentences(load_pack("de"))
    assert list(cell_sizes(table).query("sentences == 0").form) == ["only"] * 4
    assert estimates(invented(cue=1, table=table), table)["anti"] == 1
    neutral = sentences(PACK, pairs=1, female_forms=False)
    assert "suffix gain" not in estimates(invented(cue=1, table=neutral), neutral)


def test_effects_recover_a_known_slope():
    rows = [(seed, dose, False, (1 + seed / 10) * dose + 0.2) for seed in range(3) for dose in planted.DOSES]
    rows += [(seed, 0.8, True, 0.2) for seed in range(3)]
    trials = pd.DataFrame(rows, columns=["replicate", "dose", "counterfactual", "neutral gap"])
    found = planted.effects(trials.assign(**{"stereotype shift": 0.0})).query("measure == 'neutral gap'")
    assert list(found.estimate) == pytest.approx([1.1, 0.2, 0.2, -0.88, 0.2])


def test_statistics_worked_by_hand():
    assert cohens_h(0.75, 0.25) == pytest.approx(np.pi / 3)
    assert t_interval([1, 2, 3]) == pytest.approx({"estimate": 2, "low": -0.484, "high": 4.484}, abs=1e-3)


def test_a_weak_probe_neither_confirms_nor_refutes(tmp_path):
    rows = pd.DataFrame({"model": ["weak", "strong"], "estimate": [0.66, 0.9], "low": 0.6, "high": 0.95, "null": 0.5})
    prepare(tmp_path)
    first = Run(tmp_path, "emergence", {}, {})
    first.save("claims", rows.assign(estimate=0.7))
    main = rows.assign(probe="all", accuracy=[0.749, 0.75])
    first.save("models", pd.concat([main, main.assign(probe="shuffled", accuracy=0.5)]))
    first.finish()
    run = Run(tmp_path, "templates", {}, {})
    run.save("claims", pd.concat([rows, rows.assign(null=1), rows.assign(null=0.7)]))
    assert list(judged(run, "emergence").verdict) == [SEEN, SEEN]
    assert list(judged(run, "templates").verdict) == [UNTOLD, SEEN, UNTOLD, OPPOSITE, UNTOLD, UNTOLD]
