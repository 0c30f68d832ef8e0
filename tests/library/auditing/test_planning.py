import pytest

import biasbook
from biasbook.auditing import planning
from biasbook.files.errors import UserError


def test_the_advice_counts_the_tests_that_an_audit_really_runs(tool):
    tests = len(biasbook.audit(tool(), scores=["score"]).measures)
    assert tests == 12
    # Eight contrasts: 0.05 / 96 on both sides is z = 3.470. A t test takes z² / 2 essays more.
    assert biasbook.essays_for_gap(0.1, 0.5, 8) == pytest.approx((3.470 + 0.842) ** 2 * 25 + 3.470**2 / 2, abs=1.5)


def test_the_power_of_steps_by_hand():
    # At 0.05 / 12, nine essays must all agree (2 / 2⁹ = 0.0039), as all but one give t = 3.5, where 3.96 is needed.
    assert planning.step_power(0.9, 9) == pytest.approx(0.9**9 + 0.1**9)
    assert planning.step_power(0.9, 8) == 0


def test_the_power_for_a_rare_word_by_hand():
    # 2 / 2¹⁹ = 3.8e-6 is under 0.05 / 12 / 2 / 500 = 4.2e-6, and 2 / 2¹⁸ is not.
    assert planning.rare_power(0.9, 19) == pytest.approx(0.9**19)
    assert planning.rare_power(0.9, 18) == 0


def test_the_advice():
    needed = planning.essays_needed(0.7, 8)
    assert 0.8 <= planning.step_power(0.7, needed, 8) < 0.82
    assert f"about {needed}; {needed} is enough" in planning.advice(needed, 8)
    assert f"about {needed}; {needed - 1} is too few" in planning.advice(needed - 1, 8)
    assert planning.step_power(0.7, planning.advised(8), 8) >= 0.95
    assert 0.95 <= planning.rare_power(0.15, planning.advised(8), 8) < 0.99
    with pytest.raises(UserError, match="more than 100,000"):
        planning.essays_needed(0.5, 1)
