from helpers.backends.local import *  # noqa: F403
