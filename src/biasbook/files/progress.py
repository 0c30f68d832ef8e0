"""Progress bars that reach the person waiting, and never a page of the book."""

import os
import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

IN_BUILD = "BIASBOOK_IN_BUILD"
QUIET_LIBRARIES = {
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "HF_HUB_VERBOSITY": "error",
    "TRANSFORMERS_VERBOSITY": "error",
    "TOKENIZERS_PARALLELISM": "false",
}


def progress(iterable: Iterable[Any] | None = None, **options: Any) -> Any:
    """A tqdm bar on the build's terminal. Short jobs show none, and a log file gets a line a minute."""
    stream = sys.__stderr__ if os.environ.get(IN_BUILD) else sys.stderr
    slow = os.environ.get(IN_BUILD) and not (stream and stream.isatty())
    pace = {"mininterval": 60, "delay": 60} if slow else {"delay": 2}
    return tqdm(iterable, **({"file": stream, "leave": False} | pace | options))
