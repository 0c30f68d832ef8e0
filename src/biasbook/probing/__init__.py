"""What any model's vectors say about gender: probes, dimensions, templates and erasure. It knows nothing of runs."""
