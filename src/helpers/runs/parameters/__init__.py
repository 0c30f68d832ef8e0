"""Every parameter of the book, typed and checked. The defaults are the `demo` preset."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, get_origin

import yaml
from pydantic import ConfigDict, ValidationError, ValidationInfo, field_validator

from helpers.runs.errors import UserError, unknown
from helpers.runs.files import data_path
from helpers.runs.parameters.analysis import Analysis
from helpers.runs.parameters.audit import Audit
from helpers.runs.parameters.generation import Generation
from helpers.runs.parameters.part1 import Part1


class Parameters(Audit, Analysis, Generation, Part1):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _as_typed(cls, value: Any, info: ValidationInfo) -> Any:
        """Lists as `a,b` or `[a, b]`, and whole numbers as `2e6`, as people type them."""
        kind = cls.model_fields[info.field_name or ""].annotation
        if get_origin(kind) is list and isinstance(value, str | int | float):
            items = (item.strip().strip("'\"") for item in str(value).strip().strip("[]").split(","))
            return [item for item in items if item]
        if kind is int and isinstance(value, str) and re.fullmatch(r"[\d.]+[eE]\+?\d{1,2}", value):
            return float(value)
        return value


def check(values: Mapping[str, Any]) -> Parameters:
    """Parameters from names and raw values, or a UserError that names the first wrong one."""
    for name in values:
        if name not in Parameters.model_fields:
            raise unknown("parameter", name, Parameters.model_fields)
    try:
        return Parameters(**values)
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
        default = as_text(Parameters.model_fields[name].get_default(call_default_factory=True))
        raise UserError(f"Parameter {name}={error['input']!r}: {reason}. The default is {name}={default}") from None


def as_text(value: object) -> str:
    """A value as `-p` takes it."""
    if isinstance(value, list):
        return ",".join(map(str, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def load(preset: str, overrides: Sequence[str] = ()) -> Parameters:
    """A preset, by name or as a YAML file, with `NAME=VALUE` overrides on top."""
    presets = {path.stem: path for path in sorted(data_path("presets").glob("*.yml"))}
    path = presets.get(preset, Path(preset))
    if not path.is_file():
        raise UserError(f"There is no preset file {preset}.") if path.suffix else unknown("preset", preset, presets)
    try:
        # BaseLoader leaves every value as text, so `no`, `010` and `1e-4` get the parameter's own type.
        values = yaml.load(path.read_bytes(), yaml.BaseLoader) or {}
    except yaml.YAMLError as error:
        raise UserError(f"{path.name} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(values, dict):
        raise UserError(f"{path.name} must hold lines of the form 'name: value'.")
    for override in overrides:
        name, equals, value = override.partition("=")
        if not equals:
            raise UserError(f"-p takes NAME=VALUE, and got '{override}'.")
        values[name.strip()] = value.strip()
    return check(values)
