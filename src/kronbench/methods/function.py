"""The function behind a metric's or a mask's entry, with its parameters."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kronbench.errors import UserError
from kronbench.methods.loading import load_function, require_parameters


@dataclass(frozen=True)
class Function:
    function: Callable[..., Any]
    params: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def from_config(cls, entry: Mapping[str, Any]) -> Function:
        """The entry's `folder` is that of the config which defined it."""
        function = load_function(entry["function"], Path(entry.get("folder", ".")).absolute())
        return cls(function, entry.get("params", {}))

    @property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(self.function).parameters

    def takes(self, name: str) -> bool:
        """Whether it has this argument, and its entry leaves it open."""
        return name in self.parameters and name not in self.params

    def __call__(self, *arguments: Any, **offered: Any) -> Any:
        """Of the `offered` arguments, the function gets those that it names."""
        wanted = {name: value for name, value in offered.items() if self.takes(name)}
        return self.function(*arguments, **wanted, **self.params)

    def check(self, leading: Collection[str], offered: Collection[str]) -> None:
        """Raise a `UserError` unless it can be called with the `leading` arguments and the `offered` ones."""
        require_parameters("its function", self.params, self.parameters)
        try:
            wanted = dict.fromkeys(filter(self.takes, offered))
            inspect.signature(self.function).bind(*leading, **wanted, **self.params)
        except TypeError as error:
            raise UserError(
                f"its function is called with ({', '.join(leading)}), its `params`, and those of "
                f"{', '.join(offered)} that it names: {error}."
            ) from error
