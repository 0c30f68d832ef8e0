"""The back ends. A file with `create(concurrency) -> Backend` is one, under its own name with `-` for `_`."""
