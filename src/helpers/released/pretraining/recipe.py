from helpers.pretraining.schedule import checkpoint_steps, rate_factor
from helpers.runs.parameters.part1 import Recipe

__all__ = ["Recipe", "checkpoint_steps", "rate_factor"]
