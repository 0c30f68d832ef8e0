"""A user's Python function as the tool: loading it, knowing its version, calling it and reading its answer."""
