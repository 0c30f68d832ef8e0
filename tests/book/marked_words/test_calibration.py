import pytest

from helpers.marked_words import calibration
from helpers.runs.parameters import Rules


@pytest.mark.slow
def test_holding_out_removes_the_head_start(synthetic):
    nothing = calibration.table6_on_nothing(synthetic(sampling="same_dice"), Rules(), 12, 0)
    fired = (nothing.p < 0.05).groupby(nothing.way).sum()
    assert fired["Same essays"] >= 9 and fired["Held out"] <= 1


@pytest.mark.slow
def test_error_rates_expose_the_heavy_prior(synthetic):
    rates = calibration.error_rates(synthetic(sampling="same_dice", essays=150), Rules(), 4, 0).set_index("method")
    found, false_alarms = rates["planted words found"], rates["flagged in twins"]
    assert found["Paired test, q"] > found["The paper's z"]
    assert false_alarms["The paper's z"] < 2 and false_alarms["Paired test, p"] < 12
