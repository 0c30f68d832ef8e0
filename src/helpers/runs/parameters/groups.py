"""A group is a frozen dataclass of parameters. The study packages take it whole, and `Parameters` checks it."""

from dataclasses import MISSING, dataclass, fields
from typing import Annotated, Any, Self

from pydantic import Field, create_model

Seed = Annotated[int, Field(ge=0, lt=2**31, description="Fixes every random choice.")]


@dataclass(frozen=True)
class Group:
    @classmethod
    def of(cls, parameters: object) -> Self:
        """The group's values, taken from all the parameters."""
        return cls(**{field.name: getattr(parameters, field.name) for field in fields(cls)})


def checked(group: type[Group]) -> Any:
    """A pydantic model with the group's fields, limits and defaults."""
    declared: dict[str, Any] = {
        field.name: (field.type, field.default if field.default_factory is MISSING else field.default_factory())
        for field in fields(group)
    }
    return create_model(group.__name__, **declared)
