import sys

from helpers.backends import batches

sys.modules[__name__] = batches  # the same module, so that setting its waits and limits takes effect
