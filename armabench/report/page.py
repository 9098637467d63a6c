"""A self-contained HTML page from sections of text, tables and charts."""

import base64
import functools
import hashlib
import importlib.util
import itertools
import math
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import jinja2
import numpy as np
import pydantic_core
from markupsafe import Markup

from armabench.core.formats import TextTable
from armabench.core.text import printable
from armabench.core.version import __version__
from armabench.report.charts.chart import Chart, Look, Mark

MOST_ROWS = 1000
VIEWS_IN_A_PACK = 50  # the page unpacks one pack at a time
ARRAYS = ("x", "y", "x2", "y2", "values")


@dataclass(frozen=True)
class Folded:
    """Shown on demand."""

    title: str
    content: TextTable | str


@dataclass(frozen=True)
class Control:
    """One thing in which a chooser's views differ, such as a swept key."""

    title: str
    key: str  # which may be typed as well as the title
    values: Sequence[str]
    places: Sequence[int]  # each view's index into the values


@dataclass(frozen=True)
class Chooser:
    """Many views, of which the reader picks one by name. They are stored compressed."""

    noun: str
    names: Sequence[str]
    views: Iterable[Sequence["Section"]]
    controls: Sequence[Control] = ()


Part = TextTable | Chart | Folded | Chooser | str


@dataclass
class Section:
    title: str
    parts: list[Part] = field(default_factory=list)


def chart_sections(*charts: Chart | None) -> list[Section]:
    return [Section(chart.title, [chart]) for chart in charts if chart]


def charts_in(sections: Iterable[Section]) -> list[Chart]:
    return [part for section in sections for part in section.parts if isinstance(part, Chart)]


def _numbers(values: object, *, exact: bool) -> list[float]:
    """Round values to five digits of their range, which keeps a page small.

    `exact` ones keep more digits of their own than the pointer shows.
    """
    array = np.asarray(values)
    if array.dtype.kind == "f" and exact:
        return [float(f"{value:.9g}") for value in array.tolist()]
    if array.dtype.kind == "f" and array.size > 8:
        size = float(np.fmax.reduce(array) - np.fmin.reduce(array))
        if 1e-200 < size < math.inf and not 0 < np.fmin.reduce(array) < size / 100:  # a log scale
            array = array.round(4 - math.ceil(math.log10(size)))
    return list(array.tolist())


def _mark(mark: Mark, *, exact: bool) -> dict[str, object]:
    return {
        k: _numbers(v, exact=exact) if k in ARRAYS else v
        for k, v in vars(mark).items()
        if v is not None and (k in ARRAYS or v not in ((), []))
    }


def _in_attribute(value: object) -> Markup:
    """Write JSON for a single-quoted attribute, with nothing in it that HTML could read."""
    text = pydantic_core.to_json(value, inf_nan_mode="null", fallback=lambda x: x.tolist()).decode()
    for character in "'<>&":
        text = text.replace(character, f"\\u{ord(character):04x}")
    return Markup(text)


def _chart_data(chart: Chart) -> Markup:
    # Panels often share an axis, which may have thousands of names.
    axes = {id(axis): axis for panel in chart.panels for axis in (panel.x, panel.y)}
    places = {key: place for place, key in enumerate(axes)}
    panels = [
        {
            "marks": [_mark(mark, exact=chart.exact) for mark in panel.marks],
            "x": places[id(panel.x)],
            "y": places[id(panel.y)],
            "title": panel.title,
            "height": panel.height or chart.height,
        }
        for panel in chart.panels
    ]
    own = ("name", "columns", "legend", "subject", "colour_bar", "shared_y")
    return _in_attribute(
        {name: getattr(chart, name) for name in own}
        | {"panels": panels, "axes": list(axes.values())}
    )


@functools.cache
def _environment() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("armabench.report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    templates.filters |= {
        "kind": lambda part: type(part).__name__,
        "chart_data": _chart_data,
        "in_attribute": _in_attribute,
    }
    return templates


def _script() -> str:
    """Read BokehJS from its own package, which need not be imported for that."""
    bokeh = importlib.util.find_spec("bokeh")
    assert bokeh is not None and bokeh.origin is not None
    library, own = (
        Path(bokeh.origin).parent / "server/static/js",
        Path(__file__).parent / "templates",
    )
    files = [
        library / "bokeh.min.js",
        library / "bokeh-api.min.js",
        *(own / f"{name}.js" for name in ("readout", "charts", "saving", "chooser", "page")),
    ]
    return "\n".join(file.read_text(encoding="utf-8") for file in files).replace(
        "</script", "<\\/script"
    )


def render(
    title: str,
    lead: Sequence[str],
    sections: Sequence[Section],
    warnings: Sequence[str] = (),
    looks: Mapping[str, Look] | None = None,
) -> str:
    def packs(chooser: Chooser) -> Iterable[str]:
        views = (as_html(view, 3) for view in chooser.views)
        while pack := list(itertools.islice(views, VIEWS_IN_A_PACK)):
            yield Markup(base64.b64encode(zlib.compress("\0".join(pack).encode(), 4)).decode())

    shared = {
        "looks": looks or {},
        "most_rows": MOST_ROWS,
        "packs": packs,
        "in_a_pack": VIEWS_IN_A_PACK,
    }
    as_html = vars(_environment().get_template("parts.html").make_module(shared))["sections"]
    script, page = _script(), _environment().get_template("page.html")
    return page.render(
        title=title,
        lead=lead,
        warnings=warnings,
        body=as_html(sections, 2),
        version=__version__,
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
