"""A self-contained HTML page from sections of text, tables and pictures."""

import base64
import hashlib
from dataclasses import dataclass, field
from typing import Any

import jinja2

from armabench import __version__
from armabench.core.formats import TextTable
from armabench.core.text import printable
from armabench.report.figures.style import Picture

MOST_ROWS = 1000


@dataclass(frozen=True)
class Folded:
    """Shown on demand."""

    title: str
    content: TextTable | str


@dataclass
class Section:
    title: str
    parts: list[TextTable | Picture | Folded | str] = field(default_factory=list)


def picture_sections(*pictures: Picture | None) -> list[Section]:
    return [Section(picture.title, [picture]) for picture in pictures if picture]


def pictures_in(sections: list[Section]) -> list[Picture]:
    return [part for section in sections for part in section.parts if isinstance(part, Picture)]


def _finalise(value: Any) -> Any:
    return printable(value) if type(value) is str else value


def render(
    title: str,
    lead: list[str],
    sections: list[Section],
    warnings: list[str] | None = None,
    colours: dict[str, str] | None = None,
) -> str:
    loader = jinja2.PackageLoader("armabench.report")
    templates = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True, finalize=_finalise
    )
    templates.filters["base64"] = lambda content: base64.b64encode(content).decode()
    templates.filters["kind"] = lambda part: type(part).__name__
    script = loader.get_source(templates, "sort.js")[0]
    return templates.get_template("page.html").render(
        title=title,
        lead=lead,
        warnings=warnings or [],
        sections=[section for section in sections if section.parts],
        colours=colours or {},
        most_rows=MOST_ROWS,
        version=__version__,
        script=script,
        script_hash=hashlib.sha256(script.encode()).digest(),
    )
