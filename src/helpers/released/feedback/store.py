from helpers.backends.store import FORMAT, SCHEMA, Store

__all__ = ["FORMAT", "SCHEMA", "Store"]
