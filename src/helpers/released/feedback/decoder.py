from helpers.backends.local.decoder import *  # noqa: F403
