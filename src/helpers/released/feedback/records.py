from helpers.backends.records import Reply, Request

__all__ = ["Reply", "Request"]
