"""What the estimators' parameters may be. An estimator maps their names to these in its `_rules`."""

from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np


class ParameterError(ValueError, TypeError):
    """Either the type or the value of a parameter is wrong."""


class Rule(NamedTuple):
    description: str
    holds: Callable[[Any], Any]

    def __or__(self, other: "Rule") -> "Rule":
        return Rule(f"{self.description}, or {other.description}", lambda x: self.holds(x) or other.holds(x))


Rules = dict[str, Rule]


def one_of(*words: str) -> Rule:
    return Rule(" or ".join(map(repr, words)), lambda x: isinstance(x, str) and x in words)


def instance(description: str, *kinds: type) -> Rule:
    return Rule(description, lambda x: isinstance(x, kinds))


NONE = instance("None", type(None))
BOOLEAN = instance("True or False", bool, np.bool_)
INTEGER = instance("an integer", Integral)
SEQUENCE = instance("a list or tuple", list, tuple, np.ndarray)
COUNT = Rule("an integer of at least 1", lambda x: isinstance(x, Integral) and int(x) >= 1)
POSITIVE = Rule("a number above 0", lambda x: isinstance(x, Real) and 0 < float(x) < np.inf)
NON_NEGATIVE = Rule("a number of at least 0", lambda x: isinstance(x, Real) and 0 <= float(x) < np.inf)
SHARE = Rule("a number between 0 and 1", lambda x: isinstance(x, Real) and 0 < float(x) < 1)
SEED = Rule("a seed from 0 to 2**32 - 1", lambda x: isinstance(x, Integral) and 0 <= int(x) < 2**32)
RANDOM_STATE = SEED | instance("a RandomState", np.random.RandomState) | NONE
RANK = POSITIVE | NONE  # whether a rank suits the data is for the fit to say
RANKS = RANK | SEQUENCE
STOPPING: Rules = {"max_iter": COUNT, "tol": NON_NEGATIVE}


def check(name: str, value: Any, rule: Rule) -> None:
    if not rule.holds(value):
        raise ParameterError(f"The {name} must be {rule.description}. Got {value!r} instead.")


def check_parameters(model: Any) -> None:
    """Raise unless the parameters of `model` keep its `_rules`. An estimator that is not ours has none."""
    for name, rule in getattr(model, "_rules", {}).items():
        check(f"{name!r} parameter of {type(model).__name__}", vars(model)[name], rule)
