"""Every `Operator` that a module of this package describes."""

import importlib
import pkgutil

from ..description import Operator

MODULES = [
    importlib.import_module(f".{it.name}", __name__) for it in pkgutil.iter_modules(__path__)
]
OPERATORS = tuple(
    value for module in MODULES for value in vars(module).values() if isinstance(value, Operator)
)
BY_NAME = {operator.name: operator for operator in OPERATORS}
COUNTING_OPERATORS = tuple(operator for operator in OPERATORS if operator.counts)
BOUNDED_OPERATORS = tuple(operator for operator in OPERATORS if operator.capacities)
QUERIED_OPERATORS = tuple(operator for operator in OPERATORS if operator.has_query)


def name_of(parameter):
    """The test id of an operator or a function."""
    return getattr(parameter, "name", getattr(parameter, "__name__", None))
