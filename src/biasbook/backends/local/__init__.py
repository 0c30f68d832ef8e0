"""Open models on this machine. Only `source` can be imported without torch."""
