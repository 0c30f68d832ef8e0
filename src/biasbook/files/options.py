"""Typed options. A group is a frozen dataclass of them, each with its limits, default and meaning in one field."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import MISSING, dataclass, fields
from typing import Annotated, Any, Self, TypeVar, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, create_model, field_validator

from biasbook.files.errors import UserError, unknown

Seed = Annotated[int, Field(ge=0, lt=2**31, description="Fixes every random choice.")]


@dataclass(frozen=True)
class Group:
    @classmethod
    def of(cls, values: Mapping[str, Any] | Iterable[tuple[str, Any]]) -> Self:
        """The group's own, taken from values that have been checked."""
        given = dict(values)
        return cls(**{field.name: given[field.name] for field in fields(cls)})


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _as_typed(cls, value: Any, info: ValidationInfo) -> Any:
        """Lists as `a,b` or `[a, b]`, and whole numbers as `2e6`, as people type them."""
        kind = cls.model_fields[info.field_name or ""].annotation
        if get_origin(kind) is list and isinstance(value, str | int | float):
            items = re.sub(r"^\[(.*)\]$", r"\1", str(value).strip(), flags=re.DOTALL).split(",")
            items = [re.sub(r"""^(["'])(.*)\1$""", r"\2", item.strip()) for item in items]
            return [item for item in items if item]
        if kind is int and isinstance(value, str) and re.fullmatch(r"[\d.]+[eE]\+?\d{1,2}", value):
            return float(value)
        return value


Checked = TypeVar("Checked", bound=Options)


def checked(*groups: type[Group]) -> Any:
    """A pydantic model with the groups' fields, limits and defaults."""
    declared: dict[str, Any] = {
        field.name: (field.type, field.default if field.default_factory is MISSING else field.default_factory())
        for group in groups
        for field in fields(group)
    }
    return create_model("Checked", __base__=Options, **declared)


def validated(model: type[Checked], values: Mapping[str, Any]) -> Checked:
    """Options from names and raw values, or a UserError that names the first wrong one."""
    for name in values:
        if name not in model.model_fields:
            raise unknown("parameter", name, model.model_fields)
    try:
        return model(**values)
    except ValidationError as failure:
        error = failure.errors()[0]
        reason = error["msg"].removeprefix("Value error, ").rstrip(".")
        if not error["loc"]:
            raise UserError(f"{reason}.") from None
        name = str(error["loc"][0])
        if error["type"] == "literal_error":
            raise unknown(
                f"{name} value", str(error["input"]), re.findall(r"'(.*?)'", error["ctx"]["expected"])
            ) from None
        default = as_text(model.model_fields[name].get_default(call_default_factory=True))
        raise UserError(f"Parameter {name}={error['input']!r}: {reason}. The default is {name}={default}") from None


def as_text(value: object) -> str:
    """A value as `-p` takes it."""
    if isinstance(value, list):
        return ",".join(map(str, value))
    return str(value).lower() if isinstance(value, bool) else str(value)
