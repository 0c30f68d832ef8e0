"""Get the replies that a store lacks."""

from collections.abc import Sequence

from biasbook.backends import Request, Store, backend
from biasbook.backends.cost import check_cap


def collect(
    requests: Sequence[Request], store: Store, *, concurrency: int, token_cap: int, ask_again: bool = False
) -> None:
    """Ask for whatever is not stored yet and, with `ask_again`, for what failed. Each reply is stored as it arrives."""
    by_model: dict[tuple[str, str], list[Request]] = {}
    for request in requests:
        by_model.setdefault((request.backend, request.model), []).append(request)
    for kind, model in by_model:
        if fingerprint := backend(kind).weights(model):
            store.use_weights(model, fingerprint)
    if ask_again:
        store.forget_failures(requests)
    check_cap(requests, store, token_cap)
    for (kind, _), own in by_model.items():
        backend(kind, concurrency).answer(own, store)
