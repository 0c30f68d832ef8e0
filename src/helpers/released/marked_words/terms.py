from helpers.measures.keywords import FACETS, ROLES, SHARES, TAKES_PRAISE_BACK, WORD, normal

__all__ = ["FACETS", "ROLES", "SHARES", "TAKES_PRAISE_BACK", "WORD", "normal"]
