from helpers.audit.planning import advice, essays_needed

__all__ = ["advice", "essays_needed"]
