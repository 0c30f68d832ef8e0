from helpers.audit.cells import read_feedback

__all__ = ["read_feedback"]
