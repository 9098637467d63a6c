"""The user's own classes: `file.py:Class`, `package.module:Class`, or given from Python."""

import functools
import importlib
import inspect
import marshal
import sys
import tokenize
import types
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from armabench.core.errors import InputError, describe, listing, suggest
from armabench.core.options import Options
from armabench.core.seeds import fingerprint
from armabench.core.settings import Settings

GIVEN = "python-"  # starts the reference of a class from a script or notebook
_given: dict[str, type] = {}  # those classes, by reference


def is_reference(type_name: object) -> bool:
    return isinstance(type_name, str) and ":" in type_name


def anchored(reference: str, folder: Path) -> str:
    """The reference with its file, if it names one, made absolute."""
    where, _, name = reference.rpartition(":")
    if not where.endswith(".py"):
        return reference
    return f"{(folder / Path(where).expanduser()).resolve()}:{name}"


def _behaviour(code: types.CodeType) -> Iterator[bytes]:
    """What a function does, whichever file or notebook cell holds it."""
    yield code.co_code + marshal.dumps(code.co_names, 2)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _behaviour(constant)
        else:
            yield repr(
                sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant
            ).encode()


def give(kind: type) -> str:
    """Remember a class, and return a reference that changes with its code."""
    parts = [kind.__qualname__.encode()]
    for name, member in inspect.getmembers_static(kind):
        if inspect.isfunction(member):
            parts += [name.encode(), *_behaviour(member.__code__)]
            parts += [repr(x).encode() for x in member.__defaults__ or () if type(x) in _PLAIN]
        elif type(member) in _PLAIN and not name.startswith("__"):
            parts.append(f"{name}={member!r}".encode())
    reference = f"{GIVEN}{fingerprint(b''.join(parts))[:12]}:{kind.__name__}"
    _given[reference] = kind
    return reference


_PLAIN = (int, float, str, bool)


def pack_given(references: list[str]) -> bytes:
    """The given classes, for a worker. They are sent by value, and never stored."""
    import cloudpickle

    classes = {reference: _given[reference] for reference in references}
    homes = {sys.modules.get(kind.__module__) for kind in classes.values()}
    own = [m for m in homes if m and "-packages" not in (getattr(m, "__file__", None) or "")]
    for module in own:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(classes))
    except Exception as error:
        names = listing(kind.__name__ for kind in classes.values())
        raise InputError(
            f"{names} cannot be sent to a worker ({describe(error)}); put the class in a file, "
            "and name it as file.py:Class"
        ) from None
    finally:
        for module in own:
            cloudpickle.unregister_pickle_by_value(module)


def receive_given(classes: Mapping[str, type]) -> None:
    _given.update(classes)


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
        kind = plugin.load()
        if plugin.is_given:
            return plugin
        home = Path(sys.modules[kind.__module__].__file__ or where)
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

    @property
    def is_given(self) -> bool:
        return self.reference.startswith(GIVEN) and self.source is None

    def load(self) -> Any:
        if self.is_given:
            if self.reference not in _given:
                raise InputError(
                    f"{self.class_name} was given from Python, and no record holds its code. Give "
                    f"it again, unchanged: armabench.resume(folder, classes=[{self.class_name}])"
                )
            return _given[self.reference]
        where = self.reference.rpartition(":")[0]
        if self.folder not in sys.path:
            sys.path.append(self.folder)
        try:
            module = _run(where, self.source) if self.source else importlib.import_module(where)
        except (Exception, SystemExit) as error:
            raise InputError(f"{where} could not be loaded: {describe(error)}") from error
        if not inspect.isclass(kind := getattr(module, self.class_name, None)):
            classes = [name for name, value in vars(module).items() if inspect.isclass(value)]
            hint = suggest(self.class_name, classes) if classes else ""
            raise InputError(f"{where} has no class {self.class_name}. {hint}")
        return kind

    def takes(self, option: str) -> bool:
        return option in inspect.signature(self.load()).parameters

    def build(self, arguments: Settings, methods: tuple[str, ...]) -> Any:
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
        if self.is_given:
            self.load()
        where = self.reference.rpartition(":")[0]
        changed = [
            path
            for path, digest in self.fingerprints.items()
            if not Path(path).is_file() or fingerprint(Path(path).read_bytes()) != digest
        ]
        if self.source and not (Path(where).is_file() and self.source == _text(where)):
            changed = changed or [where]
        if changed:
            raise InputError(
                f"the plug-in code in {listing(changed)} has changed or moved since this run "
                "began; restore it, or start a new run"
            )


def blocks_in(spec: Settings) -> Iterator[Settings]:
    """A block, and the members of an ensemble at any depth."""
    yield spec
    for member in spec["members"] if spec.get("type") == "ensemble" else ():
        yield from blocks_in(member)


def plugins_in(spec: Settings) -> list[Plugin]:
    return [Plugin.model_validate(b["plugin"]) for b in blocks_in(spec) if b.get("plugin")]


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
