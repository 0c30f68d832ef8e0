"""Statistics that know nothing of either study."""

from biasbook.stats.corrections import holm
from biasbook.stats.differences import mean_difference
from biasbook.stats.equivalence import equivalence_bound
from biasbook.stats.permutation import paired_test, unpaired_test
from biasbook.stats.telling_apart import separation
from biasbook.stats.weighted_log_odds import log_odds

__all__ = ["equivalence_bound", "holm", "log_odds", "mean_difference", "paired_test", "separation", "unpaired_test"]
