import pandas as pd

from helpers.marked_words import claims
from helpers.marked_words.study import Study


def concentration_claims(study: Study) -> pd.DataFrame:
    return claims.estimates(study, claims.concentration_effects(study))


def pedagogy_claims(study: Study) -> pd.DataFrame:
    return claims.estimates(study, claims.pedagogy_effects(study))


def name_claims(study: Study) -> pd.DataFrame:
    named = claims.by_race_of_name(study)
    return claims.estimates(named, [claims.names_effect()] if len(named.pairs(*claims.NAMES)[0]) else [])
