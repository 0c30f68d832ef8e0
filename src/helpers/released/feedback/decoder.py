from helpers.backends.decoder import *  # noqa: F403
