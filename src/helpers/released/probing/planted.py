from helpers.replication.planted import DOSES, MEASURES, RECIPE, SMALLEST_BUDGET, effects, experiment, trial

__all__ = ["DOSES", "MEASURES", "RECIPE", "SMALLEST_BUDGET", "effects", "experiment", "trial"]
