"""Names of model or data types, and the classes behind them, imported only when asked for."""

import functools
import importlib
from typing import Any


class Registry(dict[str, str]):
    """Maps a type's name to `module:Class` inside one package."""

    def __init__(self, package: str, plugin: str, **entries: str) -> None:
        super().__init__(entries)
        self._package, self._plugin = package, plugin

    def load(self, name: str) -> Any:
        """The class of a type. Any other name stands for one of the user's own."""
        module, _, attribute = self.get(name, self._plugin).partition(":")
        return getattr(importlib.import_module(f"{self._package}.{module}"), attribute)

    def build(self, spec: dict[str, Any]) -> Any:
        """The validated options of a block that has its `type`."""
        options = {key: value for key, value in spec.items() if key != "type"}
        return self.load(spec["type"]).model_validate(options)


@functools.cache
def load_library(name: str) -> None:
    """Import a module, and call its `prepare` if it has one."""
    getattr(importlib.import_module(name), "prepare", lambda: None)()
