from helpers.probing.models import Model
from helpers.probing.prober import Prober


def choices(study: Prober, encoder: Model) -> list[float]:
    return study.choices(encoder)
