"""Fitting many probes side by side."""

import os
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from joblib import Parallel, delayed

from biasbook.files.progress import progress

Result = TypeVar("Result")


def workers() -> int:
    """As many workers as OMP_NUM_THREADS allows, or one per core."""
    return int(os.environ.get("OMP_NUM_THREADS", "").split(",")[0] or -1)


def in_parallel(function: Callable[[Any], Result], items: Iterable[Any], description: str) -> list[Result]:
    """Threads are enough, because the SVM solvers release Python's lock."""
    jobs = [delayed(function)(item) for item in items]
    results = Parallel(workers(), prefer="threads", return_as="generator")(jobs)
    return list(progress(results, total=len(jobs), desc=description))
