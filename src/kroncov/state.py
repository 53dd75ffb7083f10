"""A fit as plain data under fixed names, so that a saved model does not depend on how the code is arranged.

Plain data is an array, a number, a string, None, one of our estimators, or a list, tuple or dict of those.
docs/saved-models.md lists each model's state. Files outlive the code: to rename or reshape an entry, raise
the format version and migrate the old one.
"""

from typing import ClassVar, Self

from kroncov.typing import State


class Stateful:
    """An estimator whose fit is the attributes that it and its base classes list in `_state`."""

    _state: ClassVar[tuple[str, ...]] = ()

    def get_state(self) -> State:
        """All that a fit has learned. It is empty before a fit."""
        return {name: getattr(self, name) for name in self._state_names() if hasattr(self, name)}

    def set_state(self, state: State) -> Self:
        """Become the fitted model whose `get_state` this is."""
        if unknown := sorted(set(state) - set(self._state_names())):
            raise TypeError(f"{type(self).__name__} has no {', '.join(unknown)}")
        for name, value in state.items():
            setattr(self, name, value)
        return self

    @classmethod
    def _state_names(cls) -> list[str]:
        return [name for kind in reversed(cls.__mro__) for name in vars(kind).get("_state", ())]
