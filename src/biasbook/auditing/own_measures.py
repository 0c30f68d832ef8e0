"""The functions that `--measure` names."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from biasbook.files.errors import UserError
from biasbook.measures.own import Function


def load_measures(given: Iterable[str]) -> dict[str, Function]:
    """Each MODULE:FUNCTION, under the function's name."""
    measures = {}
    for place in given:
        module, _, name = place.rpartition(":")
        if not module or not name or name in measures:
            raise UserError(f"Write --measure as MODULE:FUNCTION, with another function each time; got '{place}'.")
        measures[name] = _loaded(place)
    return measures


def _loaded(place: str) -> Function:
    from biasbook.backends.functions.answers import described
    from biasbook.backends.functions.loading import Loaded

    loaded = Loaded(place)

    def measure(replies: pd.DataFrame) -> Any:
        try:
            with loaded.modules():
                return loaded.function(replies)
        except (Exception, SystemExit) as error:
            raise UserError(
                f"The measure {place} failed. It gets the whole table of replies. {described(error)}"
            ) from None

    return measure
