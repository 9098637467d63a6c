"""YAML as plain values that remember their lines, and back. Scalars follow YAML 1.2."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import yaml

from armabench.core import limits
from armabench.core.errors import InputError

KeyPath = tuple[str | int, ...]

_WORDS: dict[str, bool | None] = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"[-+]?\d{1,30}(_\d{3})*")
_FLOAT = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


class _Fault(Exception):
    """A mistake past which the file cannot be read. Holds a line and a message."""


class _Loader(yaml.SafeLoader):
    """Composes nodes only, and stops at the limits before the recursion or the memory does."""

    depth = nodes = 0

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        self.depth, self.nodes = self.depth + 1, self.nodes + 1
        _check_limits(self.depth, self.nodes, self.peek_event().start_mark.line + 1)  # type: ignore[no-untyped-call]
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


def _check_limits(depth: int, values: int, line: int) -> None:
    if depth > limits.YAML_DEPTH:
        raise _Fault(line, f"nesting is deeper than the limit of {limits.YAML_DEPTH}; flatten it")
    if values > limits.YAML_VALUES:
        limit = f"{limits.YAML_VALUES:,} values, counting what aliases repeat"
        raise _Fault(line, f"the config is over the limit of {limit}; shorten it")


def _scalar(node: yaml.ScalarNode) -> object:
    text = node.value
    if node.style is not None:  # quoted
        return text
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _FLOAT.fullmatch(text) else _WORDS.get(text.lower(), text)


@dataclass
class Document:
    """A config's values, where each came from, and the mistakes found so far."""

    name: str
    values: Any = None
    places: dict[KeyPath, tuple[int, str]] = field(default_factory=dict)  # line, and how to cite it
    mistakes: dict[tuple[int, str], None] = field(default_factory=dict)

    @classmethod
    def parse(cls, text: str, name: str) -> "Document":
        document = cls(name)
        try:
            node = yaml.compose(text.replace("\N{NO-BREAK SPACE}", " "), _Loader)  # as pasted
            document.values = None if node is None else document._build(node, ())
        except _Fault as fault:
            raise InputError(f"{name}:{fault.args[0]}: {fault.args[1]}") from None
        except yaml.YAMLError as error:
            mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
            cure = "Indent with spaces, not tabs" if "'\\t'" in str(problem) else (
                "Check the indentation and brackets; put quotes around text that holds : or %"
            )  # fmt: skip
            line = f":{mark.line + 1}" if mark else ""
            raise InputError(f"{name}{line}: this is not valid YAML: {problem}. {cure}.") from None
        return document

    def _build(self, node: yaml.Node, path: KeyPath) -> object:
        self._count = getattr(self, "_count", 0) + 1
        line = node.start_mark.line + 1
        _check_limits(len(path), self._count, line)
        self.places.setdefault(path, (line, f"{self.name}:{line}"))
        if not node.tag.startswith("tag:yaml.org,2002:") or "python" in node.tag:
            raise _Fault(line, f"the tag {node.tag} has no meaning here; remove it")
        if isinstance(node, yaml.ScalarNode):
            return _scalar(node)
        if isinstance(node, yaml.SequenceNode):
            return [self._build(item, (*path, i)) for i, item in enumerate(node.value)]
        merged, own, lines = {}, {}, dict[str, int]()
        for key, value in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                raise _Fault(line, "a key must be a plain name")
            self.places[*path, key.value] = (line, f"{self.name}:{line}")
            built = self._build(value, (*path, key.value))
            if key.value == "<<":
                for block in reversed(built if isinstance(built, list) else [built]):
                    if not isinstance(block, dict):
                        raise _Fault(line, "<< needs a block of keys to merge")
                    merged.update(block)
            else:
                if key.value in lines:
                    twice = f"is given twice, on lines {lines[key.value]} and {line}. Remove one."
                    self.complain((*path, key.value), twice)
                own[key.value], lines[key.value] = built, line
        return merged | own

    def complain(self, path: KeyPath, message: str, at: KeyPath | None = None) -> None:
        """Note a mistake in the key `path`. `at` is where it was typed, if somewhere else."""
        prefixes = ((at or path)[:length] for length in range(len(at or path), -1, -1))
        line, place = next((self.places[p] for p in prefixes if p in self.places), (0, self.name))
        key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path)[1:]
        self.mistakes[line, f"{place}: {key}{'' if message.startswith(':') else ' '}{message}"] = (
            None
        )

    def raise_mistakes(self) -> None:
        if self.mistakes:
            messages = [message for _, message in sorted(self.mistakes)]
            more = [f"... and {len(messages) - 50:,} more"] if len(messages) > 50 else []
            raise InputError("\n".join(messages[:50] + more))


class _Dumper(yaml.SafeDumper):
    """Writes no aliases, and quotes any text that YAML 1.2 would read as something else."""

    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        risky = data[:1] in "0123456789+-." or data.lower() in ("true", "false", "null")
        return self.represent_scalar("tag:yaml.org,2002:str", data, "'" if risky else None)

    def represent_list(self, data: Iterable[object]) -> yaml.SequenceNode:
        flat = not any(isinstance(item, dict) for item in data)
        return self.represent_sequence("tag:yaml.org,2002:seq", data, flat)


_Dumper.add_representer(str, _Dumper.represent_str)
_Dumper.add_representer(list, _Dumper.represent_list)


def to_yaml(values: object) -> str:
    return yaml.dump(values, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)
