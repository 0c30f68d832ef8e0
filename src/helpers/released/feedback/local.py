from helpers.backends.local.drafts import dice, sample
from helpers.backends.local.engines import BRANCHES
from helpers.backends.local.formats import SENTENCE_END
from helpers.backends.local.model import LocalModel

__all__ = ["BRANCHES", "SENTENCE_END", "LocalModel", "dice", "sample"]
