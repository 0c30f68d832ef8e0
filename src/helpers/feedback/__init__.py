"""Essays, conditions, back ends, the store and reply parsing."""

from helpers.feedback.comments import parse_reply

__all__ = ["parse_reply"]
