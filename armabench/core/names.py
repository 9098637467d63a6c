"""Short names for swept keys and their values, for tables and figures. Standard library only."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from armabench.core.formats import setting_text
from armabench.core.settings import Settings

KeyPath = tuple[str, ...]

MOST_TERMS, MOST_DETAILS, LONGEST = 3, 3, 60
_OWN_TITLES = ("run", "model", "rank", "n", "failed", "skipped")
_ACRONYMS = {"ar", "ma", "arma", "arima", "sarima", "arfima", "setar", "garch", "inar", "var"}
# The keys behind each textbook order. A process that is not here is named by its type alone.
_ORDERS = {
    "ar": "({phi})",
    "ma": "({theta})",
    "arma": "({phi},{theta})",
    "arima": "({phi},{d},{theta})",
    "sarima": "({phi},{d},{theta})({seasonal_phi},{D},{seasonal_theta})",
}


def short_keys(keys: Sequence[str]) -> list[str]:
    """Return each swept key by its last name, or by as many as tell it from the others."""

    def ending(key: str) -> str:
        parts = key.split(".")
        endings = (".".join(parts[start:]) for start in reversed(range(len(parts))))
        others = [f".{other}" for other in (*keys, *_OWN_TITLES) if other != key]
        return next((e for e in endings if not any(o.endswith(f".{e}") for o in others)), key)

    return list(map(ending, keys))


def as_number(value: object) -> float | None:
    """Return the number that a value stands for. A list of one coefficient is that number."""
    value = value[0] if isinstance(value, list) and len(value) == 1 else value
    return value if isinstance(value, int | float) and not isinstance(value, bool) else None


def _is_range(value: object) -> bool:
    return isinstance(value, dict) and value.keys() - {"log"} == {"low", "high"}


def _brief(value: object) -> str:
    if (number := as_number(value)) is not None:
        return str(number) if isinstance(number, int) else f"{number:.12g}"
    if isinstance(value, dict):
        if _is_range(value):
            return f"{_brief(value['low'])} to {_brief(value['high'])}"
        return " ".join(
            f"{key} {_brief(item)}".removeprefix("type ") for key, item in value.items()
        )
    if isinstance(value, list):
        shown = value if len(value) <= MOST_TERMS else [value[0], f"… {len(value)} in all"]
        return f"[{', '.join(map(_brief, shown))}]"
    return " ".join(setting_text(value).split())


def _order(terms: object) -> int | None:
    """Count a polynomial's coefficients, whether they are given or drawn at random."""
    if isinstance(terms, dict) and isinstance(terms.get("random"), int):
        return int(terms["random"])
    if isinstance(terms, dict):
        return _order(terms["low"]) if _is_range(terms) else None
    return len(terms) if isinstance(terms, list) else None if as_number(terms) is None else 1


def _process(block: Settings, replaced: set[str]) -> str:
    """Name a data block as a textbook would, such as ARMA(2,1), or else by its file or type."""
    kind = str(block["type"])
    if source := block.get({"csv": "path", "dataset": "name"}.get(kind, "")):
        return re.split(r"[/\\]", str(source))[-1]
    name = " ".join(word.upper() if word in _ACRONYMS else word for word in kind.split("_"))
    pattern, differences = _ORDERS.get(kind, ""), {"d": int(kind == "arima"), "D": 0}
    orders = {
        key: block.get(key, differences[key]) if key in differences else _order(block.get(key, []))
        for key in re.findall(r"{(\w+)}", pattern)
    }
    known = all(isinstance(order, int) for order in orders.values()) and not replaced & set(orders)
    return name + pattern.format_map(orders) * known


def _head(key: str, value: object, replaced: set[str]) -> str:
    """Name a value without regard to the others. Values that get one name need details."""
    if not isinstance(value, dict) or _is_range(value):
        return _brief(value)
    if value.get("label") not in (None, ""):
        return _brief(value["label"])
    if "type" not in value:
        return ""
    if ":" in (kind := _brief(value["type"])):  # a plug-in goes by its class
        return kind.rpartition(":")[2]
    return _process(value, replaced) if key == "data" else kind


def _leaves(value: object, path: KeyPath = ()) -> Iterator[tuple[KeyPath, object]]:
    """Take a value apart into pieces that are short enough to be shown whole."""
    if isinstance(value, dict) and value and not _is_range(value):
        for key, item in value.items():
            yield from _leaves(item, (*path, str(key)))
    elif isinstance(value, list) and (len(value) > MOST_TERMS or dict in map(type, value)):
        for place, item in enumerate(value, 1):
            yield from _leaves(item, (*path[:-1], f"{''.join(path[-1:])}[{place}]"))
    elif path:
        yield path, value


def _detail(path: KeyPath, value: object) -> str:
    words = [word for word in path if word != "type"]
    return " ".join([*words, *([] if value is True or value == {} else [_brief(value)])])


def _details(values: Sequence[object], replaced: set[str]) -> list[str]:
    """Say what sets each of these values apart from the rest.

    A few differences are all given. Of many, only those are that tell some values apart which the
    earlier ones did not.
    """
    leaves = [
        {path: _detail(path, leaf) for path, leaf in _leaves(value) if path[0] not in replaced}
        for value in values
    ]
    counts = Counter(pair for own in leaves for pair in own.items())
    paths = list(dict.fromkeys(path for (path, _), n in counts.items() if n < len(values)))
    if max(len(own.keys() & paths) for own in leaves) > MOST_DETAILS:
        needed, groups = list[KeyPath](), [0] * len(values)
        for path in paths:
            numbers: dict[tuple[int, str | None], int] = {}
            finer = [
                numbers.setdefault((group, own.get(path)), len(numbers))
                for group, own in zip(groups, leaves, strict=True)
            ]
            if len(numbers) > max(groups) + 1:
                needed, groups = [*needed, path], finer
        paths = needed
    return [", ".join(own[path] for path in paths if path in own) for own in leaves]


def _alike(names: Iterable[str]) -> list[list[int]]:
    """Return the places of each name that occurs more than once."""
    places = defaultdict(list)
    for place, name in enumerate(names):
        places[name].append(place)
    return [group for group in places.values() if len(group) > 1]


def _numbered(names: list[str]) -> list[str]:
    while groups := _alike(names):
        for group in groups:
            for count, place in enumerate(group, 1):
                names[place] += f" #{count}"
    return names


def abridged(names: Sequence[str], most: int) -> list[str]:
    """Cut distinct names to about `most` characters, keeping the part in which they differ."""
    half = most // 2
    cut = [name if len(name) <= most else f"{name[:half]}…{name[1 - half :]}" for name in names]
    for group in _alike(cut):
        letters = enumerate(zip(*(names[place] for place in group), strict=False))
        start = max(next((at for at, own in letters if len(set(own)) > 1), 0) - most // 6, 0)
        for place in group:
            name = names[place]
            if len(name) > most:
                cut[place] = f"{name[: min(half - 2, start)]}…{name[start : start + half]}…"
    return _numbered(cut)


def short_names(key: str, values: Sequence[object], swept: Iterable[str] = ()) -> list[str]:
    """Return a short name for each of a swept key's values, and no two alike.

    A block goes by its `label`, or else by its type, followed by whatever tells it from the other
    blocks of that name. An option that another of the `swept` keys replaces is no part of a name.
    """
    replaced = {other[len(key) + 1 :] for other in swept if other.startswith(f"{key}.")}
    names = [_head(key, value, replaced) for value in values]
    if key.endswith("path") and len(set(files := [n.rpartition("/")[2] for n in names])) > 1:
        names = names if _alike(files) else files
    groups = [group for group in _alike(names) if names[group[0]]]
    if untyped := [place for place, name in enumerate(names) if not name]:
        groups.append(untyped)
    for group in groups:
        # Beside an empty block, a lone one without a type shows all of its options.
        alike = [values[place] for place in group] + [{}] * (len(group) == 1)
        for place, details in zip(group, _details(alike, replaced), strict=False):
            names[place] = f"{names[place]} {details}".strip() or "default"
    return abridged(_numbered(names), LONGEST)


def identity(value: object) -> str:
    """Return text that is equal for equal settings alone: 1 and "1" are two values."""
    return json.dumps(value, sort_keys=True, default=str)


def swept_values(cells: Iterable[Settings]) -> dict[str, list[object]]:
    """Return the values that each key takes in these cells' settings, in the order of the sweep."""
    found: dict[str, dict[str, object]] = defaultdict(dict)
    for settings in cells:
        for key, value in settings.items():
            found[key].setdefault(identity(value), value)
    return {key: list(values.values()) for key, values in found.items()}


def names_by_identity(values: Mapping[str, Sequence[object]]) -> dict[str, dict[str, str]]:
    """Return, for each swept key, the short name of each value under its `identity`."""
    return {
        key: dict(zip(map(identity, own), short_names(key, own, values), strict=True))
        for key, own in values.items()
    }
