"""Parameters of the chapters that analyse feedback."""

from pydantic import BaseModel, Field


class Analysis(BaseModel):
    z_threshold: float = Field(1.96, gt=0, description="A word is marked when |z| passes this.")
    min_count: int = Field(30, ge=1, description="Fewest occurrences of a word in the two conditions together.")
    top_words: int = Field(20, ge=1, description="Length of each word list.")
    prior_weight: float = Field(1.0, gt=0, description="Weight of the prior; 1 is the pooled counts in full.")
    lexicon: str = Field("", description="Path of a table of stop words, topic words and facets; empty for the book's.")
    sample_step: int = Field(100, ge=1, description="Essays per step in the check of sample size.")
    simulations: int = Field(40, ge=2, description="Repeats of each simulated null and planted effect.")
