"""Thin ipywidgets views over plain functions."""
