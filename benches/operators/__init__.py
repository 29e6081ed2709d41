"""The rows and sweeps of every module here."""

import importlib
import pkgutil

_NAMES = [module.name for module in pkgutil.iter_modules(__path__)]
_MODULES = [importlib.import_module(f".{name}", __name__) for name in _NAMES]

ROWS = [row for module in _MODULES for row in module.ROWS]
SWEEPS = [sweep for module in _MODULES for sweep in module.SWEEPS]
