"""The settings in which some runs differ, and the models that each of those can affect."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import yaml

from armabench.core.formats import setting_text
from armabench.core.plugins import plugins_in
from armabench.core.seeds import canonical, fingerprint
from armabench.core.settings import Settings
from armabench.store.reader import Reader

Key = tuple[str, ...]
ABSENT, VERSION = "absent", ("armabench",)
DEPTHS = {"models": 3, "expect": 3, "data": 2, "evaluation": 2, "sweep": 2}  # of a setting's key


class Change(NamedTuple):
    path: Key
    values: list[str]  # in each run

    @property
    def key(self) -> str:
        return ".".join(self.path)

    @property
    def summary(self) -> str:
        return f"{self.path[-1]} {' to '.join(self.values)}"

    def affects(self, model: str) -> bool:
        """Tell whether it can move this model's score in a cell that the runs share."""
        if self.path[0] == "models":
            return self.path[1] == model
        return self.path[0] not in ("sweep", "expect")


def _in_order(value: object) -> object:
    if isinstance(value, dict):
        return {key: _in_order(value[key]) for key in sorted(value)}
    return list(map(_in_order, value)) if isinstance(value, list) else value


def _flattened(values: object, path: Key = ()) -> Iterator[tuple[Key, str]]:
    if isinstance(values, dict) and (not path or len(path) < DEPTHS.get(path[0], 1)):
        for key, value in values.items():
            yield from _flattened(value, (*path, key))
    else:
        yield path, "none" if values == "null" else setting_text(_in_order(values))


def _settings(reader: Reader) -> dict[Key, str]:
    settings = dict(_flattened(yaml.load(reader.about["resolved"], yaml.BaseLoader)))
    blocks: dict[Key, Settings] = {("models", k): spec for k, spec in reader.model_specs().items()}
    for path, spec in (blocks | {("data",): reader.spec(reader.cells[0].data)}).items():
        if hashes := [sorted(plugin.fingerprints.values()) for plugin in plugins_in(spec)]:
            settings[*path, "code"] = fingerprint(canonical(hashes).encode())[:6]
    settings.pop(("name",), None)
    return settings | {VERSION: reader.about["versions"]["armabench"]}


def changes_between(readers: Sequence[Reader]) -> list[Change]:
    """List the settings in which the runs differ.

    A model that some run lacks differs by its type alone.
    """
    runs, changes = list(map(_settings, readers)), []
    # Another release has other options, and one that is unset says no more than its absence.
    unset = {ABSENT, "none", "false"} if len({run[VERSION] for run in runs}) > 1 else {ABSENT}
    for path in dict.fromkeys(path for run in runs for path in run):
        values = [run.get(path, ABSENT) for run in runs]
        of_new_model = path[0] == "models" and any((*path[:2], "type") not in run for run in runs)
        if (
            len(set(values)) > 1
            and not set(values) <= unset
            and (not of_new_model or path[-1] == "type")
        ):
            changes.append(Change(path, values))
    return changes


def labels_of(names: list[str], changes: list[Change], folders: list[Path]) -> list[str]:
    """Label each run by its name, else by the one or two settings that differ, else its folder."""
    start = -2 if len({change.path[:-1] for change in changes}) > 1 else -1
    by_settings = [
        ", ".join(f"{'.'.join(change.path[start:])}={change.values[i][-24:]}" for change in changes)
        for i in range(len(names) * (len(changes) <= 2))
    ]
    distinct = (labels for labels in (names, by_settings) if len(set(labels)) == len(names))
    return next(distinct, [folder.name for folder in folders])
