"""Tables for a paper, as pdflatex sets them in a default article."""

import shutil
import subprocess

import pandas as pd
import pytest

from armabench.analysis.ranking import pivot_table, ranked_table
from armabench.api.report import report_runs
from armabench.core.formats import TextTable, latex, number
from tests.report.names import HOSTILE

LONG = "A rather long label, of WIDE WORDS & 10% signs, for one process"


@pytest.fixture
def typeset(tmp_path):
    """Returns the text of a table's pages. A box that is too wide or too tall fails the test."""
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        pytest.skip("needs pdflatex and poppler")

    def typeset(table):
        head = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
        (tmp_path / "t.tex").write_text(f"{head}\n{latex(table)}\n\\end{{document}}", "utf-8")
        command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "t.tex"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
        assert done.returncode == 0, done.stdout
        assert b"Overfull" not in done.stdout
        return subprocess.check_output(
            ["pdftotext", "-layout", "t.pdf", "-"], cwd=tmp_path
        ).decode()

    return typeset


@pytest.mark.parametrize(
    ("keys", "label", "models", "model", "rows"),
    [
        (1, "AR(1)", 25, "model", 3),
        (2, LONG, 5, LONG, 40),
        (1, "W" * 90, 3, "m" * 60, 2),
        (8, LONG, 2, "theta", 5),
        (2, "0.5", 2, "theta", 150),
        (0, "", 12, "theta", 1),
    ],
)
def test_any_table_fits_and_keeps_every_number(typeset, keys, label, models, model, rows):
    values = [[f"{7000 + i}.{j:02}" for j in range(models)] for i in range(rows)]
    table = TextTable(
        ["key"] * keys + [f"{model} {j}" for j in range(models)],
        [[label] * keys + row for row in values],
        keys,
        {(i, keys) for i in range(rows)},
        measure="excess %",
        intervals={(i, keys + 1): "[-0.00123, 1230]" for i in range(rows)},
    )
    text = typeset(table)
    assert {value for row in values for value in row} <= set(text.split())
    assert all("excess %" in page for page in text.split("\f")[:-1])


def test_names_stay_text(typeset):
    names = [*HOSTILE, "φ ≥ 0.5, Σ…", "naïve --x", "*two\n\nlines"]
    text = typeset(TextTable(["name"], [[name] for name in names]))
    assert all(name in text for name in ["[red]", "<b>x</b>", "x1b[2J", "--x", "*two lines"])
    assert "XeLaTeX" in latex(TextTable(["東京"], []))


def test_a_sweep_s_tables_give_the_metric_and_its_intervals(typeset, folders):
    digests = report_runs([folders["sweep"]]).digests
    best = pd.read_csv(folders["sweep"] / "summary.csv").query("model == 'theta'").iloc[0]
    low, high = number(best["excess_pct_low"]), number(best["excess_pct_high"])
    pivot, ranked = typeset(pivot_table(digests)), typeset(ranked_table(digests))
    assert f"[{low}, {high}]" in pivot
    assert f"{low} to {high}" in ranked
    assert all("excess %" in text and "95%" in text for text in (pivot, ranked))
