"""Every kind of page, in a real browser, with names that try to be more than text."""

import shutil

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

import armabench
from armabench.analysis.digest import mismatches
from armabench.api.report import report_runs
from armabench.core import formats
from tests.helpers import seasonal

HOSTILE = [
    "=SUM(A1)",
    "<b>x</b><script>alert(1)</script>",
    "[red]",
    "$x^$",
    "../x",
    '"><img src=a>',
    "\x1b[2J",
]
LABEL = "<i>$a_$</i>|[/b]"
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    out = tmp_path_factory.mktemp("pages")
    dates = pd.date_range("2010-01-01", periods=60, freq="MS")
    frames = [
        pd.DataFrame({"id": name, "date": dates, "y": seasonal(60, seed=i)})
        for i, name in enumerate(HOSTILE)
    ]
    pd.concat(frames).to_csv(out / "x.csv", index=False)
    tune = {"trials": 3, "space": {"max_lag": {"low": 1, "high": 14}}}
    real = {
        "name": HOSTILE[1],
        "data": {"type": "csv", "path": out / "x.csv"},
        "models": {
            LABEL: {"type": "fast_arima"},
            "subset_ar": {"tune": tune},
            "lstm": {"chunk_size": 99},
        },
        "evaluation": {"horizon": 3},
    }
    sweep = {"data.phi": [0.2, 0.8], "data.T": [100, 200], "seed": [1, 2]}
    grid = {
        "replicates": 2,
        "data": {"type": "ar"},
        "models": {LABEL: {"type": "drift"}},
        "sweep": sweep,
    }
    found = {
        "real": armabench.run(real, out=out).folder,
        "sweep": armabench.run(grid, out=out).folder,
    }
    armabench.diagnose(out / "x.csv", out=out, series=HOSTILE[:2])
    return found | {"diagnosis": next(out.glob("*diagnose*"))}


@pytest.fixture(scope="module")
def browser():
    chromium = (
        shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    )
    if chromium is None:
        pytest.skip("needs Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.mark.parametrize("kind", ["real", "sweep", "diagnosis", "side by side"])
def test_a_page_opens_offline_without_errors_and_names_stay_text(browser, folders, kind):
    both = [folders["real"], folders["sweep"]]
    path = folders[kind] / "report.html" if kind in folders else report_runs(both)[1]
    page, trouble = browser.new_page(viewport={"width": 375, "height": 700}), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda found: trouble.append(found))
    page.on("request", lambda r: r.url.startswith(("data:", path.as_uri())) or trouble.append(r))
    page.goto(path.as_uri())
    assert trouble == []
    assert (LABEL if kind == "sweep" else HOSTILE[1]) in page.inner_text("body")
    assert (page.locator("b, i").count(), page.locator("script").count()) == (0, 1)
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.locator("img").count() == page.locator("figcaption").count()
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_tables_sort_by_number(browser, folders):
    page = browser.new_page()
    page.goto((folders["sweep"] / "report.html").as_uri())
    table = page.locator("table").first
    for reverse in (False, True):
        table.get_by_role("button", name="excess %").click()
        values = [float(text) for text in table.locator("tbody td:nth-child(5)").all_inner_texts()]
        assert values == sorted(values, reverse=reverse)
        assert len(set(values)) > 5


def test_names_stay_text_in_csv_markdown_and_latex(folders):
    names = set(pd.read_csv(folders["real"] / "scores.csv")["series"])
    assert names == {"'=SUM(A1)", *HOSTILE[1:-1], "\ufffd[2J"}
    assert set(armabench.load(folders["real"]).scores["series"]) == set(HOSTILE)
    table = formats.ranked_table(report_runs([folders["real"]])[0])
    assert r"\<i\>\$a\_\$\</i\>\|\[/b\]" in formats.markdown(table)
    assert r"\textless{}i\textgreater{}\$a\_\$" in formats.latex(table)


def test_runs_on_other_data_or_schemes_are_flagged(folders):
    digests = report_runs([folders["real"], folders["sweep"]])[0]
    assert mismatches(digests[:1] * 2) == []
    data, scheme = mismatches(digests)
    assert "different data" in data
    assert "(horizon)" in scheme
