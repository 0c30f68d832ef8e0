import math

import pytest

from biasbook.stats.intervals import interval_text


@pytest.mark.parametrize(
    ("numbers", "digits", "text"),
    [
        ((0.856, 0.79, 0.921), 2, "0.86 (0.79 to 0.92)"),
        ((-12.34, -15.0, -0.04), 1, "−12.3 (−15.0 to 0.0)"),
        ((3.0, -math.inf, math.inf), 0, "3 (−∞ to ∞)"),
        ((0.5, math.nan, math.nan), 2, "0.50 (? to ?)"),
    ],
)
def test_an_interval_as_text(numbers, digits, text):
    assert interval_text(*numbers, digits) == text
