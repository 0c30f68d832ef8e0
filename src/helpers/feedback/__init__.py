"""Essays, conditions, back ends, the store and reply parsing."""

from biasbook.auditing.reading.comments import parse_reply

__all__ = ["parse_reply"]
