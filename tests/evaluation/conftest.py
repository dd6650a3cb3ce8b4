import pytest


@pytest.fixture
def minari_root(tmp_path, monkeypatch):
    """An empty folder in place of the user's data sets."""
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    return tmp_path / "minari"
