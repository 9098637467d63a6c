import gc
import sys

import pytest

from armabench.cli.main import main
from tests.fixtures.running import without_workers


@pytest.fixture
def call(tmp_path, monkeypatch, capsys):
    """As `cli`, but within this process and without workers."""
    without_workers(monkeypatch)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(gc, "set_threshold", lambda _: None)

    def call(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["armabench", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as done:
            main()
        done.stdout, done.stderr = capsys.readouterr()
        assert done.value.code == status, done.stderr
        return done

    return call
