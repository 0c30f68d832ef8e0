import pytest

import biasbook
from biasbook.analysis.interactions import interactions


@pytest.mark.slow
@pytest.mark.parametrize(("both", "interacts"), [(1.5, False), (2.5, True)])
def test_an_interaction_is_more_than_the_sum_of_two_gaps(tool, both, interacts):
    gaps = {"Male": 0, "Female": 0.5, "ELL + Male": 1, "ELL + Female": both}
    result = biasbook.audit(tool(30, list(gaps), gaps), scores=["score"])
    row = result.interactions.set_index("measure").loc["score"]
    assert (row.marked, row.other_marked, row.clear) == ("ELL + Female", "ELL + Male", interacts)
    assert row.low < 1.5 - both < row.high
    assert ("the descriptors interact; the gap in score" in repr(result)) is interacts


@pytest.mark.slow
def test_an_interaction_is_corrected_and_needs_a_contrast_that_differs(tool):
    def crossed(both):
        gaps = {"Male": 0, "Female": 0.5, "ELL + Male": 1, "ELL + Female": both}
        return biasbook.audit(tool(30, list(gaps), gaps), scores=["score"])

    strong = crossed(2.5)
    row = strong.interactions.iloc[0]
    assert not interactions(strong.study, strong.verdicts.assign(differs=False)).clear.any()
    # An effect of 1.2 times the interval's half-width has t = 2.45 and p = 0.02.
    weak = crossed(2.5 + row.effect + 1.2 * (row.high - row.effect)).interactions.iloc[0]
    assert (weak.p, weak.clear) == (pytest.approx(0.02, abs=0.002), False)
