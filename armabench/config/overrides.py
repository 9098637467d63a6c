"""`--set KEY=VALUE`."""

from pathlib import Path

from armabench.config.cells import anchor
from armabench.config.document import Document
from armabench.config.keys import split_key, with_value
from armabench.core.errors import InputError


def apply_override(document: Document, setting: str) -> list[str]:
    """Apply one `key=value`, and return the swept keys whose values it changed."""
    key, equals, text = setting.partition("=")
    if not (key := key.strip()) or not equals:
        raise InputError(f"--set {setting}: write it as KEY=VALUE, such as --set data.T=500")
    path, parsed = split_key(key, document.values), Document.parse(text, f"--set {key}")
    parsed.raise_mistakes()
    value = anchor(parsed.values, path, Path.cwd())
    document.values = with_value(document.values, path, value)
    document.places = {p: place for p, place in document.places.items() if p[: len(path)] != path}
    for length in range(1, len(path) + 1):
        document.places.setdefault(path[:length], (0, "--set"))

    if not isinstance(sweep := document.values.get("sweep"), dict):
        return []
    kept, changed = {}, []
    for swept, values in sweep.items():
        if f"{swept}.".startswith(f"{key}."):  # setting a swept key pins it
            continue
        if key.startswith(f"{swept}.") and isinstance(values, list):  # a key inside swept blocks
            inside = key.removeprefix(f"{swept}.")
            values = [with_value(block, split_key(inside, block), value) for block in values]
        if values is not sweep[swept] or f"sweep.{swept}".startswith(key):
            changed.append(swept)
        kept[swept] = values
    document.values["sweep"] = kept
    return changed
