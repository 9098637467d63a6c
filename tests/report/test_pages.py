"""Every kind of page, in a real browser."""

import io
import itertools
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image, ImageColor
from playwright.sync_api import expect, sync_playwright

import armabench
from armabench.api.report import report_runs
from armabench.core.formats import TextTable
from armabench.report.charts.chart import PALETTE, Chart, Mark, Panel
from armabench.report.page import Chooser, Control, Section, render
from tests.report.names import HOSTILE, LABEL, OTHER_SCRIPTS, SHORT

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
LINE = Chart("c", "", "", [Panel([Mark("line", [1, 2, 3], [10, 30, 20], PALETTE[1], "a")])])
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    chromium = next(filter(None, map(shutil.which, names)), None)
    if chromium is None:
        pytest.skip("needs Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a file, or a page of these parts. Any message, dialog or request fails the test."""
    trouble, pages = [], []

    def visit(path, **options):
        if isinstance(path, list):
            html, path = render("t", [], [Section("s", path)]), tmp_path / "page.html"
            path.write_text(html, encoding="utf-8")
        pages.append(page := browser.new_page(**options))
        page.set_default_timeout(120_000)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda found: trouble.append(found))
        own = ("data:", "blob:", path.as_uri())
        page.on("request", lambda request: request.url.startswith(own) or trouble.append(request))
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-ready]")
        return page

    yield visit
    for page in pages:
        page.close()
    assert trouble == []


def pixels_of(colour, image):
    pixels = np.asarray(Image.open(io.BytesIO(image)).convert("RGB"), int)
    return (np.abs(pixels - ImageColor.getrgb(colour)).max(axis=2) < 40).sum()


def section(page, title):
    return page.locator("section", has=page.get_by_role("heading", name=title)).last


def column(table, place):
    return table.locator(f"tbody td:nth-child({place})").all_inner_texts()


@pytest.mark.parametrize("kind", ["single", "sweep", "diagnosis", "side by side", "forecast"])
def test_a_page_fits_a_phone_draws_every_chart_and_keeps_names_as_text(visit, folders, cli, kind):
    if kind == "side by side":
        path = report_runs([folders["panel"], folders["panel"]]).page
    elif kind == "forecast":
        path = folders["data"] / "forecast.html"
        cli("forecast", folders["data"] / "x.csv", "--horizon", 3, "--model", "naive", "-o", path)
    else:
        path = folders[kind] / "report.html"
    page = visit(path, viewport={"width": 390, "height": 700})
    assert (LABEL if kind in ("sweep", "side by side") else HOSTILE[1]) in page.text_content(
        "main"
    ) + page.title()
    assert (page.locator("b, i, img").count(), page.locator("script").count()) == (0, 1)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.locator("figure[data-drawn]").count() == page.locator("figure").count() > 0
    # A picture of its frame alone shows whether a chart's marks reached the canvas.
    inked = """box => {
      const view = Bokeh.index.get_one(box.plot), {x, y, width, height} = view.frame.bbox;
      const {data} = view.canvas_view.primary.ctx.getImageData(x + 3, y + 3, width - 6, height - 6);
      return data.some((red, i) => i % 4 == 0 && data[i + 3] > 150 && Math.min(red, data[i + 2]) < 190);
    }"""
    assert [panel.evaluate(inked) for panel in page.locator(".panel").all()].count(False) == 0
    assert path.stat().st_size < 3e6


def test_any_series_is_found_by_name(visit, folders):
    page = visit(folders["panel"] / "report.html")
    chooser, scores = page.locator(".chooser"), armabench.load(folders["panel"]).scores
    for name in [*HOSTILE[1:-1:2], *OTHER_SCRIPTS[:2], "item 4", "item 49"]:
        chooser.locator("input").fill(name.upper())
        expect(chooser.locator("h3")).to_have_text(name)
        chooser.locator("figure[data-drawn]").wait_for()
        assert chooser.locator("figcaption").inner_text().startswith(name)
        assert LABEL in chooser.locator(".legend button").all_inner_texts()
        assert page.locator("b, i, img").count() == 0
        shown = sorted(map(float, column(chooser, 3)))
        assert shown == pytest.approx(sorted(scores.loc[scores["series"] == name, "rmsse"]), 1e-3)
    chooser.locator("input").fill("no such series")
    expect(chooser.locator(".view")).to_be_empty()
    skipped = section(page, "Failed and skipped")
    assert column(skipped, 1) == list(SHORT)
    for reason, length in zip(column(skipped, 4), SHORT.values(), strict=True):
        assert f"has {length} points" in reason


def test_a_sweep_sorts_marks_its_winners_and_shows_any_cell(visit, folders):
    page = visit(folders["sweep"] / "report.html")
    table = section(page, "Ranking")
    assert table.locator(".winner").count() == 8
    for title, place in (("phi", 1), ("subset_ar", 3)):
        for reverse in (False, True):
            table.get_by_role("button", name=title).click()
            values = list(map(float, column(table, place)))
            assert values == sorted(values, reverse=reverse)
    maps = section(page, "Maps of the sweep").locator(".panel-title").all_inner_texts()
    assert set(maps) == {"The winner", "theta", "ets", "drift", LABEL, "subset_ar", "mean"}
    page.get_by_label("Find a cell").fill("-0.25 200")
    caption = section(page, "Error by step").locator("figcaption")
    expect(caption).to_contain_text("Where data.phi = -0.25, data.T = 200.")


def test_a_cell_is_chosen_by_its_keys_and_whole_numbers(visit):
    keys = {
        "data": ["Student t df 4", "AR(1) df 10", "AR(1)"],
        "data.phi": ["-0.5", "0.55", "0.3", "0.5"],
        "data.theta": ["-0.3", "0.5", "0.3"],
        "data.T": ["20000", "2000"],
    }
    cells = list(itertools.product(*keys.values()))
    controls = [
        Control(key.removeprefix("data."), key, values, [values.index(cell[i]) for cell in cells])
        for i, (key, values) in enumerate(keys.items())
    ]
    names = [", ".join(map(" = ".join, zip(keys, cell, strict=True))) for cell in cells]
    views = [[Section("|".join(cell), ["text"])] for cell in cells]
    page = visit([Chooser("cell", names, views, controls)])
    for typed, cell, count in [
        ("phi 0.5 theta 0.3", "Student t df 4|0.5|0.3|20000", 6),
        ("T=2000", "Student t df 4|-0.5|-0.3|2000", 36),
        ("ar(1), data.theta: .50", "AR(1)|-0.5|0.5|20000", 16),
        ("student t phi=0.3 t 2000", "Student t df 4|0.3|-0.3|2000", 3),
        (names[-1], "AR(1)|0.5|0.3|2000", 2),
        ("df 10 0.55", "AR(1) df 10|0.55|-0.3|20000", 6),
    ]:
        page.get_by_label("Find a cell").fill(typed)
        expect(page.locator("h3")).to_have_text(cell)
        assert page.locator(".count").inner_text() == f"{count} of 72"
    page.get_by_label("theta", exact=True).select_option(label="0.3")
    expect(page.locator("h3")).to_have_text("AR(1) df 10|0.55|0.3|20000")
    page.get_by_label("Find a cell").fill("theta 0.55")
    expect(page.locator(".view")).to_be_empty()


@pytest.mark.parametrize(("title", "place", "y"), [("Maps of", 1, 1), ("The effect of phi", 1, 5)])
def test_pointing_at_a_sweep_gives_the_summary_s_figure(visit, folders, title, place, y):
    page = visit(folders["sweep"] / "report.html")
    figure = section(page, title).locator("figure")
    panel = figure.locator(".panel").nth(place)
    panel.scroll_into_view_if_needed()
    where = """(box, [x, y]) => {
      const {frame, el} = Bokeh.index.get_one(box.plot), {left, top} = el.getBoundingClientRect();
      return [left + frame.x_scale.compute(x), top + frame.y_scale.compute(y)];
    }"""
    page.mouse.move(*panel.evaluate(where, [2 if title == "Maps of" else 0.25, y]))
    summary = armabench.load(folders["sweep"]).summary.set_index(["data.phi", "data.T", "model"])
    heading, line, *_ = figure.locator(".readout").inner_text().split("\n")
    assert heading.startswith("phi = 0.25")
    assert float(line.split()[1]) == float(f"{summary['excess_pct'][0.25, 200, 'theta']:.5g}")


def test_a_chart_is_saved_whole_as_vectors_or_pixels(visit, folders):
    page = visit(folders["sweep"] / "report.html", color_scheme="dark")
    assert "--figures pdf" in page.inner_text("main")
    saved = {}
    for kind in ("SVG", "PNG"):
        with page.expect_download() as download:
            section(page, "Maps of the sweep").get_by_text(f"Save as {kind}").click()
        saved[download.value.suggested_filename] = download.value.path().read_bytes()
    svg = ElementTree.fromstring(saved["sweep-map.svg"])
    assert {"The winner", LABEL, "excess % (log)", "phi", "-0.25"} <= set(svg.itertext())
    assert not svg.findall(".//{*}image")
    assert (
        pixels_of("#ffffff", saved["sweep-map.png"])
        > pixels_of("#fee878", saved["sweep-map.png"])
        > 5000
    )


def test_a_chart_zooms_shows_values_and_switches_a_model_off(visit):
    page = visit([LINE])
    panel, span = page.locator(".panel"), "box => box.plot.x_range.end - box.plot.x_range.start"
    box = panel.bounding_box()

    def point(across, down):
        page.mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"], steps=4)

    point(0.5, 0.5)
    assert page.locator(".readout").inner_text() == "2\na 30"
    point(0.3, 0.1)
    page.mouse.down()
    point(0.6, 0.7)
    page.mouse.up()
    assert panel.evaluate(span) < 1
    panel.dblclick()
    page.mouse.move(0, 0)
    assert pixels_of(PALETTE[1], panel.screenshot()) > 300
    assert panel.evaluate(span) > 2
    page.locator(".legend button").click()
    assert pixels_of(PALETTE[1], panel.screenshot()) == 0


def test_a_long_table_gives_its_true_count_and_keeps_its_titles_in_print(visit):
    if not shutil.which("pdftotext"):
        pytest.skip("needs poppler")
    table = TextTable(["heading", "value"], [["row", f"{i:,}"] for i in range(1176)])
    page = visit([table])
    assert "The first 1,000 of 1,176 rows" in page.inner_text("main")
    text = subprocess.check_output(["pdftotext", "-", "-"], input=page.pdf()).decode()
    sheets = [sheet for sheet in text.split("\f") if "row\n" in sheet]
    assert len(sheets) > 10
    assert all("heading" in sheet for sheet in sheets)


def test_a_dark_page_has_light_lines_and_prints_them_dark(visit):
    if not shutil.which("pdftoppm"):
        pytest.skip("needs poppler")
    thick = Mark("line", [1, 2, 3], [10, 30, 20], width=20)
    page = visit([Chart("c", "", "", [Panel([thick])])], color_scheme="dark")
    shot = page.locator(".panel").screenshot()
    assert pixels_of("#16181c", shot) > pixels_of("#e8e8e6", shot) > 10_000
    sheet = subprocess.check_output(["pdftoppm", "-png", "-r", "96"], input=page.pdf())
    assert pixels_of("#181818", sheet) > 5000
