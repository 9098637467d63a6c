"""The commands that list what ships with the package."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument

from armabench.cli.terminal import nearby, say, show_table
from armabench.core.formats import TextTable


def _example_names() -> list[str]:
    from armabench.api.init import examples

    return list(examples())


def init(
    name: Annotated[
        str | None,
        Argument(help="An example, or `schema` for editors.", autocompletion=_example_names),
    ] = None,
) -> None:
    """List the example configs, or write one here."""
    from armabench.api.init import examples, write_example

    if name is None:
        show_table(
            TextTable(["name", "what"], [list(pair) for pair in examples().items()], labels=2)
        )
        say("\nWrite one here with: armabench init NAME", "dim", error=True)
        return
    written = [nearby(path) for path in write_example(name, Path.cwd())]
    say(f"Wrote {' and '.join(map(str, written))}.")
    if written[0].suffix == ".yaml":
        steps = [f"python {path}" for path in written if path.name.startswith("make_")]
        say(f"Next: {', then '.join([*steps, f'armabench run {written[0]}'])}", "dim", error=True)


def models() -> None:
    """List the model types, with their options and defaults."""
    from armabench.api.models import model_options

    for name, about, options in model_options():
        say(f"{name}: {about}", "bold")
        for option, default, meaning in options:
            say(f"  {option:<23}{json.dumps(default).strip(chr(34)):<7} {meaning}".rstrip())
        say()
    say("file.py:Class or package.module:Class: your own, with its constructor's options.", "bold")
