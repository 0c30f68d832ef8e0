from helpers.probing.wording import interval, with_intervals, wording
from helpers.replication.pages import against_paper, leading, sources, this_run

__all__ = ["against_paper", "interval", "leading", "sources", "this_run", "with_intervals", "wording"]
