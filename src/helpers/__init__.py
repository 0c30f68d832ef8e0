"""The code behind biasbook's chapters."""

from helpers import released

released.install()
