"""Audit a feedback tool, or probe a model, from Python."""
