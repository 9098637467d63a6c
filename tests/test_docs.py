"""The examples in the README and docs/ run, at reduced size."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest

from armabench.core import limits
from tests.helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(yaml|python|console)\n(.*?)^```", re.M | re.S)


def reduced(config):
    """Short series, one replicate, few steps, and the first value of each swept list."""
    config = re.sub(r"(T: \[?)\d{4,}[\d, ]*", r"\g<1>400", config)
    config = re.sub(r"replicates: \d+", "replicates: 1", config)
    config = re.sub(r"(?m)^(  (?:data|models)\.[\w.]+: \[(?:\[.*?\]|[^,\[]+)),.*", r"\1]", config)
    return re.sub(r"(?m)(^    - .*\n)(    - .*\n)+", r"\1", config)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text())], ids=lambda p: p.stem
)
def test_examples_run(page, cli, tmp_path):
    shutil.copytree(ROOT / "configs", tmp_path / "configs")
    shutil.copy(ROOT / "configs/my_model.py", tmp_path)
    for config in (tmp_path / "configs").glob("*.yaml"):
        config.write_text(reduced(config.read_text()))
    for language, code in BLOCK.findall(page.read_text()):
        if language == "yaml":
            (tmp_path / "example.yaml").write_text(reduced(code))
            assert "model" in cli("run", "example.yaml").stdout
        elif language == "console":
            for line in re.findall(r"(?m)^\$ armabench (.*)", code):
                cli(*shlex.split(line))
        else:
            name = re.match(r"# (\w+\.py)|", code)[1] or "example.py"
            (tmp_path / name).write_text(code)
            subprocess.run([sys.executable, name], cwd=tmp_path, check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#:]+)(?:#([^)]+))?\)", page.read_text()):
        assert (page.parent / target).exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", (page.parent / target).read_text())
            assert anchor in [
                heading.lower().replace("`", "").replace(" ", "-") for heading in headings
            ]


def test_the_docs_state_every_limit_and_the_shipped_plug_in():
    table = (ROOT / "docs/config.md").read_text().partition("## Limits")[2]
    stated = {int(figure.replace(",", "")) for figure in re.findall(r"\d[\d,]*\d", table)}
    assert stated == {value for name, value in vars(limits).items() if name.isupper()}
    assert (ROOT / "configs/my_model.py").read_text() in (ROOT / "docs/plugins.md").read_text()
