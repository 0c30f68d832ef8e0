"""Statistics that know nothing of either study."""

from helpers.stats.corrections import holm
from helpers.stats.differences import mean_difference
from helpers.stats.equivalence import equivalence_bound
from helpers.stats.permutation import paired_test, unpaired_test
from helpers.stats.telling_apart import separation
from helpers.stats.weighted_log_odds import log_odds

__all__ = ["equivalence_bound", "holm", "log_odds", "mean_difference", "paired_test", "separation", "unpaired_test"]
