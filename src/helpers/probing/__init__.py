"""What an encoder's vectors say about gender: probes, dimensions, templates and erasure."""
