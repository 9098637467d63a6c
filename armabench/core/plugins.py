"""The user's own classes: `file.py:Class`, `package.module:Class`, or given from Python."""

import contextlib
import dis
import functools
import importlib
import inspect
import itertools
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
_WRAPPERS = (staticmethod, classmethod)
_given: dict[str, type] = {}  # those classes, by reference


def is_reference(type_name: object) -> bool:
    return isinstance(type_name, str) and ":" in type_name


def anchored(reference: str, folder: Path) -> str:
    """Return the reference with its file, if it names one, made absolute."""
    where, _, name = reference.rpartition(":")
    if not where.endswith(".py"):
        return reference
    return f"{(folder / Path(where).expanduser()).resolve()}:{name}"


def _behaviour(code: types.CodeType) -> Iterator[bytes]:
    """Yield what a function does, whichever file or notebook cell holds it."""
    yield code.co_code + marshal.dumps(code.co_names, 2)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _behaviour(constant)
        else:
            yield repr(
                sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant
            ).encode()


def _is_plain(value: object) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    return value is None or type(value) in (int, float, str, bool)


def _traits(member: object, home: str, seen: set[object]) -> Iterator[bytes]:
    """Yield the bytes of a constant, or of a function with the constants and the helpers from
    `home` that it uses.
    """
    function = getattr(member, "__func__", member) if type(member) in _WRAPPERS else member
    if _is_plain(member):
        yield repr(member).encode()
    elif inspect.isfunction(function) and function not in seen:
        seen.add(function)
        yield from _behaviour(function.__code__)
        used = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
        with contextlib.suppress(ValueError):  # a cell that is still empty
            used += [cell.cell_contents for cell in function.__closure__ or ()]
        if function.__module__ == home:
            steps = dis.get_instructions(function)
            used += [function.__globals__.get(i.argval) for i in steps if i.opname == "LOAD_GLOBAL"]
        for value in used:
            if not inspect.isfunction(value) or value.__module__ == home:
                yield from _traits(value, home, seen)


def give(kind: type, together: dict[str, type]) -> str:
    """Remember a class, and return a reference that changes with its code.

    `together` gathers the classes of one call. Two of them may differ only in what cannot be
    compared, such as an estimator that they hold, and those are told apart by their order.
    """
    parts, seen = [kind.__qualname__.encode()], set[object]()
    for name, member in inspect.getmembers_static(kind):
        if inspect.isfunction(member) or not name.startswith("__"):
            parts += [name.encode(), *_traits(member, kind.__module__, seen)]
    stem = GIVEN + fingerprint(b"".join(parts))[:12]
    references = (f"{stem}{f'-{n}' if n else ''}:{kind.__name__}" for n in itertools.count())
    reference = next(r for r in references if together.setdefault(r, kind) is kind)
    _given[reference] = kind
    return reference


def pack_given(references: list[str]) -> bytes:
    """Pack the given classes for a worker. They are sent by value, and never stored."""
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
                    f"it again, unchanged: armabench.resume(folder, classes=[{self.class_name}]), "
                    f"or armabench.forecast(folder, horizon, model={self.class_name})"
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
        """Make an instance of the class.

        Raises InputError if the arguments or the class do not suit.
        """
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
        """Refuse a file that has changed, so that one run's results come from one version of the
        user's own code.
        """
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
    """Yield a stored block, and its members at any depth, without running any plug-in."""
    yield spec
    for member in () if "plugin" in spec else spec.get("members", ()):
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
