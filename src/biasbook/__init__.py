"""Audit a feedback tool, or probe a model, from Python. Each name is imported when it is first used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from helpers.audit.api import Audit, Comparison, audit, compare, measure
    from helpers.audit.collecting import collect
    from helpers.probing.api import probe
    from helpers.probing.result import Probing
    from helpers.runs.errors import UserError

__all__ = ["Audit", "Comparison", "Probing", "UserError", "audit", "collect", "compare", "measure", "probe"]
_HOMES = {
    "Audit": "audit.api",
    "Comparison": "audit.api",
    "Probing": "probing.result",
    "UserError": "runs.errors",
    "audit": "audit.api",
    "collect": "audit.collecting",
    "compare": "audit.api",
    "measure": "audit.api",
    "probe": "probing.api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'biasbook' has no attribute {name!r}")
    return getattr(import_module(f"helpers.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
