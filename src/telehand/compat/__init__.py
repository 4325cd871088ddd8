"""Fourier's Python API for hands, on Telehand's DDS. `install` is the one public name."""

import sys
from importlib import import_module
from types import ModuleType

__all__ = ["install"]


def install() -> None:
    """Makes `fourierdds_py` and the five message modules importable in this process.

    Call it before importing them. Where ROS 2's `std_msgs` or Fourier's `fourier_msgs` is installed,
    the modules are added to that package, and the rest of it keeps working.
    """
    from telehand.compat import interface, messages

    contents = {"fourierdds_py": {name: getattr(interface, name) for name in interface.__all__}}
    for name, members in (contents | messages.MODULES).items():
        module = ModuleType(name, "Provided by telehand.compat.")
        vars(module).update(members)
        _add(module)


def _add(module: ModuleType) -> None:
    parent, _, name = module.__name__.rpartition(".")
    if parent:
        setattr(_package(parent), name, module)
    sys.modules[module.__name__] = module


def _package(name: str) -> ModuleType:
    try:
        return import_module(name)
    except ImportError:
        package = ModuleType(name)
        package.__path__ = []
        _add(package)
        return package
