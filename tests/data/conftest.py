import pytest

from tests.data.reading import read_file


@pytest.fixture
def read(tmp_path):
    def read(content, name="data.csv", future=None, **keys):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        if isinstance(future, str):
            (tmp_path / "future.csv").write_text(future)
            future = tmp_path / "future.csv"
        return read_file(tmp_path / name, future, **keys)

    return read
