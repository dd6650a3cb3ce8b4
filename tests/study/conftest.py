import pytest

from pocket_arcade.evaluation.benchmark.results import Benchmark


@pytest.fixture(autouse=True)
def _pictures_in_slow_tests_alone(request, monkeypatch):
    if not request.node.get_closest_marker("slow"):
        monkeypatch.setattr(Benchmark, "_pictures", lambda _: {})
        monkeypatch.setattr("pocket_arcade.evaluation.study.results.Study._pictures", lambda _: {})
