import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from hypothesis import settings

from armabench.runner.worker import ONE_THREAD

os.environ.update(ONE_THREAD)  # test processes share the cores

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

COMMAND = str(Path(sys.executable).with_name("armabench"))


def pytest_sessionstart(session):
    from armabench import kernels
    from armabench.kernels.cache import ensure_compiled

    for family in (
        kernels.SARIMA,
        kernels.SMOOTHING,
        kernels.PROCESSES,
        kernels.FEATURES,
        kernels.POSTERIOR,
    ):
        ensure_compiled(family)


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        data = content if isinstance(content, bytes) else textwrap.dedent(content).encode()
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return write


@pytest.fixture
def cli(tmp_path):
    """The installed command, run in a scratch folder."""

    def cli(*arguments, status=0, **options):
        done = subprocess.run(
            [COMMAND, *map(str, arguments)], cwd=tmp_path, capture_output=True, text=True, **options
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stderr
        return done

    return cli
