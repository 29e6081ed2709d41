"""A small call of each function. Every module here has:

- `calls(real, whole)`, which gives arguments and keywords by the function's name, from makers of
  random arrays.
- `DIFFERENTIABLE`, the functions whose first result has a gradient for the first argument.
"""

import importlib
import pkgutil

MODULES = [
    importlib.import_module(f".{it.name}", __name__) for it in pkgutil.iter_modules(__path__)
]
