"""The statistics that the notebooks use: the library's two word tests, and verdicts on published claims."""

from biasbook.stats import log_odds, paired_test

__all__ = ["log_odds", "paired_test"]
