"""`init`: the example configs that ship with the package."""

import json
import re
from pathlib import Path

from armabench.core.errors import InputError, suggest

_PACKAGE = Path(__file__).parent.parent
# A wheel carries the checkout's configs/ inside the package.
EXAMPLES = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"


def examples() -> dict[str, str]:
    """Return each shipped config's name, and its first comment line."""
    return {
        path.stem: path.read_text(encoding="utf-8").partition("\n")[0].removeprefix("# ")
        for path in sorted(EXAMPLES.glob("*.yaml"))
    }


def write_example(name: str, folder: Path) -> list[Path]:
    """Write a shipped config and the Python files that it names, but never over a changed file."""
    from armabench.config.schema import json_schema

    name = name.removesuffix(".yaml")
    if name == "schema":
        contents = {"armabench.schema.json": json.dumps(json_schema(), indent=1).encode()}
    elif name in examples():
        config = (EXAMPLES / f"{name}.yaml").read_bytes()
        named = set(re.findall(r"\w+\.py\b", config.decode()))
        scripts = [path for path in sorted(EXAMPLES.glob("*.py")) if path.name in named]
        contents = {f"{name}.yaml": config} | {path.name: path.read_bytes() for path in scripts}
    else:
        raise InputError(f"there is no example {name}. {suggest(name, examples())}")
    for file, content in contents.items():
        if (folder / file).exists() and (folder / file).read_bytes() != content:
            raise InputError(f"{folder / file} exists already; move or delete it first")
    for file, content in contents.items():
        (folder / file).write_bytes(content)
    return [folder / file for file in contents]
