"""Which of a prompt's fields a function takes, read from its parameters."""

import inspect
from collections.abc import Mapping
from functools import partial
from typing import Any

from biasbook.backends.functions.loading import Tool, name_of
from biasbook.files.errors import UserError

STUDENT_FIELDS = ("essay", "descriptor", "name")
PROMPT = "prompt"


class Arguments:
    """Parameters named `essay`, `descriptor` or `name` get those fields, and so do `task` and `prompt` beside them.

    A single other parameter gets the prompt.
    """

    def __init__(self, tool: Tool) -> None:
        self._tool = tool
        self.fields: dict[str, str] = {}  # by parameter; empty if the function takes the prompt alone
        try:
            self._signature = inspect.signature(tool)
        except ValueError:  # compiled code may have none
            return
        given = tool.keywords if isinstance(tool, partial) else {}
        free = {name: one for name, one in self._signature.parameters.items() if name not in given}
        named = {name: one for name, one in free.items() if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)}
        if any(name in named for name in STUDENT_FIELDS):
            self.fields = {name: name for name in named if name in (*STUDENT_FIELDS, "task", PROMPT)}
        others = [name for name, one in named.items() if one.default is one.empty and name not in self.fields]
        if not free or len(others) > (PROMPT not in self.fields):
            raise UserError(
                f"The tool {name_of(tool)} takes ({', '.join(free)}). Give it one parameter, for the prompt, "
                "or parameters named essay, descriptor and name."
            )
        if others and (self.fields or named[others[0]].kind == inspect.Parameter.KEYWORD_ONLY):
            self.fields[others[0]] = PROMPT

    def taken(self) -> frozenset[str]:
        return frozenset(self.fields.values() or [PROMPT])

    def call(self, values: Mapping[str, str]) -> Any:
        if not self.fields:
            return self._tool(values[PROMPT])
        bound = self._signature.bind_partial()
        for parameter, field in self.fields.items():
            default = self._signature.parameters[parameter].default
            unnamed = field == "name" and not values[field] and default is not inspect.Parameter.empty
            bound.arguments[parameter] = default if unnamed else values[field]
        return self._tool(*bound.args, **bound.kwargs)
