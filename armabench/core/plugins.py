"""Loading the user's own classes, named as `file.py:Class` or `package.module:Class`."""

import functools
import importlib
import inspect
import sys
import tokenize
import types
from pathlib import Path
from typing import Any

from armabench.core.errors import InputError, describe, listing, suggest
from armabench.core.options import Options
from armabench.core.seeds import fingerprint


def is_reference(type_name: object) -> bool:
    return isinstance(type_name, str) and ":" in type_name


def anchored(reference: str, folder: Path) -> str:
    """The reference with its file, if it names one, made absolute."""
    where, _, name = reference.rpartition(":")
    if not where.endswith(".py"):
        return reference
    return f"{(folder / Path(where).expanduser()).resolve()}:{name}"


class Plugin(Options):
    """A class as it was when the run was planned. A file's source travels with each task."""

    reference: str
    folder: str
    source: str | None = None
    fingerprints: dict[str, str] = {}

    @classmethod
    def capture(cls, reference: str, folder: Path) -> "Plugin":
        where = reference.rpartition(":")[0]
        source = None
        if where.endswith(".py"):
            if not Path(where).is_file():
                raise InputError(f"there is no file {where}; a path is relative to the config")
            source, folder = _text(where), Path(where).parent
        plugin = cls(reference=reference, folder=str(folder), source=source)
        home = Path(sys.modules[plugin.load().__module__].__file__ or where)
        neighbours = (
            Path(file)
            for name, module in list(sys.modules.items())
            if name != "__main__"
            and isinstance(file := getattr(module, "__dict__", {}).get("__file__"), str)
            if Path(file).parent == home.parent and not name.startswith("armabench_plugin_")
        )
        files = {home, *neighbours} | ({Path(where)} if source else set())
        fingerprints = {
            str(path): fingerprint(path.read_bytes()) for path in files if path.exists()
        }
        return plugin.model_copy(update={"fingerprints": fingerprints})

    @property
    def class_name(self) -> str:
        return self.reference.rpartition(":")[2]

    def load(self) -> Any:
        where = self.reference.rpartition(":")[0]
        if self.folder not in sys.path:
            sys.path.append(self.folder)
        try:
            module = _run(where, self.source) if self.source else importlib.import_module(where)
        except (Exception, SystemExit) as error:
            raise InputError(f"{where} could not be loaded: {describe(error)}") from error
        classes = [name for name, value in vars(module).items() if inspect.isclass(value)]
        if self.class_name not in classes:
            hint = suggest(self.class_name, classes) if classes else ""
            raise InputError(f"{where} has no class {self.class_name}. {hint}")
        return getattr(module, self.class_name)

    def build(self, arguments: dict[str, Any], methods: tuple[str, ...]) -> Any:
        """An instance. Raises InputError if the arguments or the class do not suit."""
        kind = self.load()
        for method in methods:
            if not callable(getattr(kind, method, None)):
                raise InputError(f"{self.class_name} needs a {method} method; see docs/plugins.md")
        parameters = inspect.signature(kind).parameters
        if not any(p.kind is p.VAR_KEYWORD for p in parameters.values()):
            for name in arguments.keys() - parameters.keys():
                hint = suggest(name, parameters) if parameters else "It takes none."
                raise InputError(f"{name} is not an option of {self.class_name}. {hint}")
        try:
            return kind(**arguments)
        except Exception as error:
            raise InputError(f"{self.class_name} refused its options: {describe(error)}") from error

    def require_unchanged(self) -> None:
        """Results of one run come from one version of the code, and only the user's own is run."""
        where = self.reference.rpartition(":")[0]
        changed = [
            path
            for path, digest in self.fingerprints.items()
            if not Path(path).is_file() or fingerprint(Path(path).read_bytes()) != digest
        ]
        if (
            not changed
            and self.source
            and not (Path(where).is_file() and self.source == _text(where))
        ):
            changed = [where]
        if changed:
            raise InputError(
                f"the plug-in code in {listing(changed)} has changed or moved since this run "
                "began; restore it, or start a new run"
            )


def _text(path: str) -> str:
    with tokenize.open(path) as file:
        return file.read()


@functools.cache
def _run(path: str, source: str) -> types.ModuleType:
    module = types.ModuleType(f"armabench_plugin_{fingerprint((path + source).encode())[:12]}")
    module.__file__ = path
    sys.modules[module.__name__] = module  # dataclasses look their module up
    exec(compile(source, path, "exec"), vars(module))
    return module
