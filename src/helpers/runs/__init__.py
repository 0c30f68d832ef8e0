"""The run folder, presets and parameters, provenance and downloads."""
