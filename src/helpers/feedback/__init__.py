"""Essays, conditions, back ends, the store and reply parsing."""
