"""What a back end does. Only `answer` has no default."""

from collections.abc import Sequence
from typing import Any, Protocol

from biasbook.backends.records import Request
from biasbook.backends.settings import Settings
from biasbook.backends.store import Store


class Backend(Protocol):
    steered: bool = False  # we sample each token, so conditions can share dice and the format can be enforced
    moving: bool = False  # it can change unseen, so a finished collection is served again only on request
    redeployed: bool = False  # its owner can put another model behind the name at any time
    timeout: float = 600  # seconds for one reply: a local server may be slow and have a queue

    def answer(self, requests: Sequence[Request], store: Store) -> None:
        """Ask one model for the replies that `store` lacks, and store each as it arrives."""

    def address(self, chosen: Settings) -> str:
        """The server to ask, or "" for the back end's own."""
        return ""

    def settings(self, chosen: Settings) -> dict[str, Any]:
        """Whatever shapes a reply, apart from the prompt."""
        return {}

    def costs_money(self, request: Request) -> bool:
        return False

    def version(self, model: str) -> str:
        """A fingerprint of the weights or code behind a model's name, or "" if there are none to see."""
        return ""
