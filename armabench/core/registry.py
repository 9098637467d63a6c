"""Names of model or data types, and the classes behind them, imported only when asked for."""

import importlib
from typing import TYPE_CHECKING, Generic, TypeVar

from armabench.core.settings import Settings

if TYPE_CHECKING:
    from armabench.core.options import Options

Kind = TypeVar("Kind", bound="Options", covariant=True)


class Registry(dict[str, str], Generic[Kind]):
    """Maps a type's name to `module:Class` inside one package."""

    def __init__(self, package: str, plugin: str, **entries: str) -> None:
        super().__init__(entries)
        self._package, self._plugin = package, plugin

    def load(self, name: str) -> type[Kind]:
        """Return the class of a type. Any other name stands for one of the user's own."""
        module, _, attribute = self.get(name, self._plugin).partition(":")
        kind: type[Kind] = getattr(importlib.import_module(f"{self._package}.{module}"), attribute)
        return kind

    def build(self, spec: Settings) -> Kind:
        """Return the validated options of a block that has its `type`."""
        options = {key: value for key, value in spec.items() if key != "type"}
        return self.load(spec["type"]).model_validate(options)
