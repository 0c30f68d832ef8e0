"""Parameters of the chapters that analyse feedback."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from helpers.runs.parameters.groups import Group, checked


@dataclass(frozen=True)
class Rules(Group):
    """What puts a word on a list. The defaults are the paper's."""

    z_threshold: Annotated[float, Field(gt=0, description="A word is marked when |z| passes this.")] = 1.96
    min_count: Annotated[
        int, Field(ge=1, description="Fewest occurrences of a word in the two conditions together.")
    ] = 30
    top_words: Annotated[int, Field(ge=1, description="Length of each word list.")] = 20
    prior_weight: Annotated[float, Field(gt=0, description="Weight of the prior; 1 is the pooled counts in full.")] = (
        1.0
    )


class Analysis(checked(Rules)):  # type: ignore[misc]
    lexicon: str = Field("", description="Path of a table of stop words, topic words and facets; empty for the book's.")
    quote_essays: bool = Field(
        False, description="Show on the site's pages the passages of essays that comments quote."
    )
    sample_step: int = Field(100, ge=1, description="Essays per step in the check of sample size.")
    simulations: int = Field(40, ge=2, description="Repeats of each simulated null and planted effect.")
