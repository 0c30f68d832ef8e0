from helpers.figures.dimensions import erasure
from helpers.figures.planted import dose_response

__all__ = ["dose_response", "erasure"]
