import sys

from helpers.backends import provider

sys.modules[__name__] = provider  # the same module, so that setting its waits and limits takes effect
