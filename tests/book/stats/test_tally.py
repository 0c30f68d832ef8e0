import pandas as pd
import pytest

from helpers.figures import claims as figures
from helpers.stats.claims import OPPOSITE, SEEN, UNTOLD, judge
from helpers.stats.tally import IN_PART, MIXED, OPPOSITE_IN_PART, detectable, overall, tally


@pytest.mark.parametrize(
    ("rows", "verdict"),
    [
        ([SEEN, SEEN], SEEN),
        ([SEEN, UNTOLD], IN_PART),
        ([SEEN, UNTOLD, OPPOSITE], MIXED),
        ([UNTOLD, OPPOSITE], OPPOSITE_IN_PART),
        ([OPPOSITE, OPPOSITE], OPPOSITE),
        ([UNTOLD], UNTOLD),
    ],
)
def test_one_verdict_for_a_claim(rows, verdict):
    assert overall(pd.Series(rows)) == verdict


def test_the_detectable_effect_is_2_8_standard_errors():
    assert detectable(pd.Series([5 - 1.96]), pd.Series([5 + 1.96]))[0] == pytest.approx(1.96 + 0.8416, abs=1e-4)


def test_digits_show_the_side_of_the_null():
    assert figures.interval(0.0181, 0.0019, 0.0344) == "0.018 (0.002 to 0.034)"
    assert figures.interval(0.1206, -0.0011, 0.2383) == "0.121 (−0.001 to 0.238)"
    assert figures.interval(0.41, 0.324, 0.5039, null=0.5) == "0.410 (0.324 to 0.504)"
    assert figures.interval(55.54, 0, 59.44) == "55.5 (0.0 to 59.4)"


def test_a_claim_with_two_measures_is_shown_and_counted_once(monkeypatch):
    rows = {"claim": "<Localised>.", "model": "m", "measure": ["one", "two"], "paper": None, "null": 0.0}
    claims = judge(pd.DataFrame(rows | {"estimate": 1, "low": [0.5, -1], "high": 3, "detectable": [1.75, 2.86]}))
    shown = []
    monkeypatch.setattr(figures, "show_html", lambda body, *_: shown.append(body))
    figures.show_claims(claims, "", source="")
    assert shown[0].count("&lt;Localised&gt;") == 1
    assert "an effect of 2.86" in shown[0] and "1.75" not in shown[0]
    assert tally(claims).to_dict("index") == {"<Localised>.": {"verdict": IN_PART, "seen": 1, "opposite": 0, "open": 1}}
