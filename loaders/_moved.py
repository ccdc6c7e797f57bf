"""Where the classes and functions that old pickles name have gone.

A pickle names the module that defined a class, even when that module was private. This file lies
in `loaders` because a pickled level opens without `ecs`.
"""

import importlib
import importlib.abc
import importlib.machinery
import pkgutil
import sys
from types import ModuleType
from typing import Any

# Old modules that went to another package. Any other private module that is gone was merged into
# a file of the package that held it.
_MOVED = {
    "ecs._batch": "ecs",
    "ecs._component": "ecs._data.component",
    "ecs.systems": "ecs",
    "ecs.systems.handles": "ecs",
}


def _new_home(old: str) -> str | None:
    package, _, name = old.rpartition(".")
    ours = package.partition(".")[0] in ("ecs", "loaders")
    private = name.startswith("_") and not name.startswith("__")
    return _MOVED.get(old, package if ours and private else None)


def _look_up(home: str, name: str) -> Any:
    # Tools that inspect every module ask for `__path__` and its like.
    if not name.startswith("__"):
        package = importlib.import_module(home)
        if name in vars(package):
            return vars(package)[name]
        for file in pkgutil.iter_modules(getattr(package, "__path__", ()), f"{home}."):
            if not file.ispkg and name in vars(module := importlib.import_module(file.name)):
                return vars(module)[name]
    raise AttributeError(f"{home} has no {name!r}")


def forward(old: ModuleType) -> None:
    """Let a module answer for the names that it once had."""
    home = _new_home(old.__name__)
    assert home
    vars(old)["__getattr__"] = lambda name: _look_up(home, name)


class _Finder(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Asked last, so only about modules that have no file."""

    def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
        if _new_home(name):
            is_package = any(old.startswith(f"{name}.") for old in _MOVED)
            return importlib.machinery.ModuleSpec(name, self, is_package=is_package)
        return None

    def exec_module(self, module: ModuleType) -> None:
        forward(module)


sys.meta_path.append(_Finder())


def publish(package: ModuleType) -> None:
    """Have new pickles name a package's classes and functions by the package, which never moves."""
    for name in package.__all__:
        value = getattr(package, name)
        if isinstance(value, type | type(publish)):
            value.__module__ = package.__name__
