from helpers.backends.faults import *  # noqa: F403
