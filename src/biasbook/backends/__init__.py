"""Where replies come from. A back end is one file in `kinds/`, which is imported when it is first used."""

from importlib import import_module

from biasbook.backends.protocol import Backend
from biasbook.backends.records import Reply, Request
from biasbook.backends.settings import backend_names
from biasbook.backends.store import Store
from biasbook.files.errors import unknown

__all__ = ["Backend", "Reply", "Request", "Store", "backend"]


def backend(name: str, concurrency: int = 1) -> Backend:
    """The back end of this name, with at most `concurrency` requests in flight."""
    if name not in backend_names():
        raise unknown("back end", name, backend_names())
    return import_module(f"{__name__}.kinds.{name.replace('-', '_')}").create(concurrency)
