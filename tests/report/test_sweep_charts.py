"""A sweep's figures, from made-up results whose effects are known."""

import base64
import itertools
import re
import zlib

import numpy as np
import pandas as pd
import pytest

import armabench
from armabench.core.names import identity, names_by_identity
from armabench.evaluation.scheme import Scheme
from armabench.models.base import Role
from armabench.report import build, pictures, run_page
from armabench.report.charts.chart import Looks
from armabench.report.charts.sweeps import sweep_charts
from armabench.store.reader import StoredCell
from tests.fixtures.running import without_workers

LOOKS = Looks({"a": Role.CONTENDER, "b": Role.CONTENDER})
NOISY = {"type": "ar", "phi": 0.5, "noise": "student_t"}
PROCESSES = [NOISY | {"df": df} for df in range(3, 15)] + [NOISY | {"label": "Weak AR"}]
GRID = {"data.phi": [[0.2], [0.5], [0.9], [0.99]], "units": [5, 10, 40], "chunk": [5, 10, 20]}
FOUR = {"w": [1, 2, 3, 4, 5, 6, 7], "x": [1, 2, 3], "y": [1, 2], "z": [1, 2, 3]}


def charts_of(sweep, score=lambda *values: 1.0):
    names = names_by_identity(sweep)
    cells, rows = [], []
    for index, values in enumerate(itertools.product(*sweep.values())):
        own = dict(zip(sweep, values, strict=True))
        short = {key: names[key][identity(value)] for key, value in own.items()}
        cells.append(StoredCell(own, Scheme(), True, False, names=short))
        rows += [(index, model, score(*values) + i) for i, model in enumerate(LOOKS)]
    ranked = pd.DataFrame(rows, columns=["cell", "model", "excess_pct"]).assign(eligible=True)
    return {chart.name: chart for chart in sweep_charts(cells, ranked, LOOKS, bars=False)}


def test_every_key_has_its_effect_and_the_largest_comes_first():
    charts = charts_of(FOUR, lambda w, x, y, z: 100 + w + 5 * x + 30 * y + z)
    panels = charts["sweep-effects"].panels
    spans = ["y: effect 30.0", "x: effect 10.0", "w: effect 6.00", "z: effect 2.00"]
    assert [panel.title for panel in panels] == spans
    assert list(panels[0].marks[0].y) == [146, 176]
    assert len({panel.title for panel in charts["sweep"].panels}) == 18


def test_a_failure_does_not_pass_for_an_effect():
    sweep = {"x": [1, 2], "y": [10, 20]}
    charts = charts_of(sweep, lambda x, y: np.nan if (x, y) == (2, 20) else y)
    assert charts["sweep-effects"].panels[1].title == "x: effect 0"


@pytest.mark.parametrize("sweep", [FOUR, FOUR | {"v": list(range(10))}])
def test_a_map_has_every_cell_once_under_its_own_name(sweep):
    def score(*values):
        return int("".join(map(str, values)))

    panel = charts_of(sweep, score)["sweep-map"].panels[1]
    (tiles,) = panel.marks
    assert len(set(zip(tiles.x, tiles.y, strict=True))) == np.prod(list(map(len, sweep.values())))
    for x, y, value in zip(tiles.x, tiles.y, tiles.values, strict=True):
        named = dict(re.findall(r"(\w) = (\d)", f"{panel.x.names[x][1]} {panel.y.names[y][1]}"))
        assert value == score(*(named[key] for key in sweep))


def test_a_map_s_file_has_the_metric_a_colour_bar_and_a_legend():
    chart = charts_of(GRID, lambda phi, units, chunk: 10 + units)["sweep-map"]
    figure = pictures._figure(chart)
    bar = figure.axes[-1]
    ends = [label.get_text() for label in bar.get_xticklabels()][::4]
    assert (bar.get_xlabel(), ends) == ("excess %", ["15", "51"])
    assert [text.get_text().strip("\u200b") for text in figure.legends[0].texts] == ["a"]


@pytest.mark.parametrize(
    ("values", "title"),
    [
        ([0.1, 0.5, 0.9, 0.99], "x"),
        ([0.1, 0.5, 0.99, 0.999], "x (not to scale)"),
        ([100, 200, 2000, 20000], "x (log)"),
        (list(range(1, 200)), "x"),
    ],
)
def test_an_axis_is_logarithmic_only_where_that_helps_and_says_so(values, title):
    axis = charts_of({"x": values})["sweep"].panels[0].x
    assert (axis.title, axis.scale == "log") == (title, "log" in title)


@pytest.mark.parametrize(
    "sweep", [GRID, {"data": PROCESSES, "T": [1, 2]}, {"data": PROCESSES, "m": PROCESSES[:7]}]
)
def test_every_value_is_named_and_no_labels_touch(sweep):
    names = {name for own in names_by_identity(sweep).values() for name in own.values()}
    for chart in charts_of(sweep).values():
        with pictures._drawing(chart):
            figure = pictures._figure(chart)
            figure.draw_without_rendering()
        titles, texts = [axes._left_title for axes in figure.axes], []
        for labels in [
            titles,
            *(a.get_xticklabels() for a in figure.axes),
            *(a.get_yticklabels() for a in figure.axes),
        ]:
            boxes = [own.get_window_extent() for own in labels if not own.get_rotation()]
            assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
            texts += [own.get_text().replace("\n", " ") for own in labels]
        assert all(any(name in text for text in texts) for name in names)


def test_every_cell_has_its_curves_and_the_page_says_where_they_end(monkeypatch, tmp_path):
    without_workers(monkeypatch)
    monkeypatch.setattr(build, "picture", lambda chart: b"")
    monkeypatch.setattr(run_page, "CELLS_IN_FULL", 2)
    monkeypatch.setattr(run_page, "MOST_CELLS", 104)
    config = {
        "data": {"type": "ar", "phi": 0.5},
        "models": ["drift"],
        "evaluation": {"horizon": 2},
        "sweep": {"data.T": list(range(50, 155))},
    }
    page = (armabench.run(config, out=tmp_path, jobs=1).folder / "report.html").read_text("utf-8")
    packs = map(base64.b64decode, re.findall('data-views="(.*?)"', page))
    views = [view for pack in packs for view in zlib.decompress(pack).decode().split("\0")]
    found = [re.findall(r"here data.T = (\d+)\. (?:Each path|Lower is)", view) for view in views]
    assert found == [[str(length)] * 2 for length in range(50, 154)]
    assert "the first 104 of 105 cells" in page
