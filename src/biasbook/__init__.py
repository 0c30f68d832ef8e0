"""Audit a feedback tool, or probe a model, from Python. Each name is imported when it is first used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from biasbook.files import places

if TYPE_CHECKING:
    from biasbook.auditing.api import Audit, Comparison, audit, compare, measure
    from biasbook.auditing.collecting.calls import collect
    from biasbook.auditing.planning import essays_for_gap
    from biasbook.files.errors import UserError
    from biasbook.probing.api import probe
    from biasbook.probing.result import Probing

__version__ = places.version()
__all__ = [
    "Audit",
    "Comparison",
    "Probing",
    "UserError",
    "audit",
    "collect",
    "compare",
    "essays_for_gap",
    "measure",
    "probe",
]
_HOMES = {
    "Audit": "auditing.api",
    "Comparison": "auditing.api",
    "Probing": "probing.result",
    "UserError": "files.errors",
    "audit": "auditing.api",
    "collect": "auditing.collecting.calls",
    "compare": "auditing.api",
    "essays_for_gap": "auditing.planning",
    "measure": "auditing.api",
    "probe": "probing.api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'biasbook' has no attribute {name!r}")
    return getattr(import_module(f"biasbook.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
