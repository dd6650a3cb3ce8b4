"""Every kind of interval holds a known truth at least 9 times in 10, in seeded simulations."""

import numpy as np
import pytest
from scipy import stats

from pocket_arcade.evaluation.benchmark import aggregates
from pocket_arcade.evaluation.benchmark.aggregates import Runs
from pocket_arcade.evaluation.intervals import half_width, half_width_of_runs, share_interval

SHAPES = {
    "normal": stats.norm(),
    "uniform": stats.uniform(),
    "exponential": stats.expon(),
    "lognormal": stats.lognorm(1),
    "piled up at zero": stats.beta(0.5, 3),
}
ENOUGH = 0.9


def coverage(samples, truth, possible=()):
    """Of the intervals that were given."""
    found = [(sample.mean(), half_width(sample, possible)) for sample in samples]
    return np.mean([abs(mean - truth) <= half for mean, half in found if half is not None])


@pytest.mark.parametrize("shape", SHAPES)
def test_the_mean_of_few_or_skewed_values(shape):
    for count in (2, 3, 5, 10, 30, 100):
        samples = SHAPES[shape].rvs((1000, count), random_state=count)
        assert coverage(samples, SHAPES[shape].mean()) >= ENOUGH, count


@pytest.mark.parametrize("count", [2, 5, 20, 100])
def test_the_mean_with_rare_wins_and_the_share_of_wins(count):
    samples = np.tri(count + 1, count, -1)  # with no win, one win, and so on
    means, halves = samples.mean(axis=1), np.array([half_width(sample, (0, 1)) for sample in samples])
    low, high = np.transpose([share_interval(wins, count) for wins in range(count + 1)])
    for share in np.linspace(0.002, 0.998, 250):
        chances = stats.binom.pmf(range(count + 1), count, share)
        assert chances @ (abs(means - share) <= halves) >= ENOUGH
        assert chances @ ((low <= share) & (share <= high)) >= 0.95


def test_many_tame_values_get_students_interval():
    values = np.random.default_rng(0).normal(size=1000)
    assert 1 < half_width(values) / (stats.t.ppf(0.975, 999) * stats.sem(values)) < 1.03


def test_values_that_show_no_spread_get_no_interval():
    assert (
        half_width([1.0], (0, 5)) is half_width([2.0] * 50) is half_width_of_runs([1, 2], [0.1, None]) is None
    )


def played(rng, skills, episodes):
    """[run, episode]. Most of an episode's luck is skewed, and the same for all runs."""
    shared = 0.2 * (rng.exponential(size=episodes) - 1)
    return skills[:, None] + shared + rng.normal(0, 0.05, (len(skills), episodes))


@pytest.mark.parametrize(("runs", "spread"), [(1, 0), (2, 0.2), (3, 0.2), (5, 0.02), (10, 0)])
def test_the_mean_over_runs(runs, spread):
    rng, held = np.random.default_rng(runs), []
    for _ in range(300):
        returns = played(rng, spread * rng.exponential(size=runs), 10)
        half = half_width_of_runs(returns.mean(axis=1), [half_width(run) for run in returns])
        held.append(abs(returns.mean() - spread) <= half)
    assert np.mean(held) >= ENOUGH


@pytest.mark.parametrize(
    ("ids", "runs", "spread", "shape"),
    [
        (1, 1, 0, "normal"),
        (1, 2, 0.2, "normal"),
        (1, 3, 0.3, "exponential"),
        (1, 5, 0, "normal"),
        pytest.param(1, 5, 0.3, "lognormal", marks=pytest.mark.slow),
        pytest.param(1, 20, 1, "uniform", marks=pytest.mark.slow),
        pytest.param(4, 2, 0.2, "exponential", marks=pytest.mark.slow),
        pytest.param(8, 1, 0, "normal", marks=pytest.mark.slow),
        pytest.param(8, 5, 0.1, "normal", marks=pytest.mark.slow),
    ],
)
def test_the_aggregates(ids, runs, spread, shape, monkeypatch):
    monkeypatch.setattr(aggregates, "DRAWS", 500)
    rng, levels = np.random.default_rng(runs), np.linspace(0.4, 0.6, ids)[:, None]

    def skills(count, lead=0.0):
        return levels + lead + spread * SHAPES[shape].rvs((ids, count), random_state=rng)

    def method(lead=0.0):
        scores = [played(rng, own, 50) for own in skills(runs, lead)]
        return [Runs(own.mean(axis=1), half_width(own.mean(axis=0), (0, 1))) for own in scores]

    many, rivals = skills(20_000), skills(20_000, -0.01)
    truths = stats.trim_mean(many, 0.25, axis=None), np.mean(many > 0.41), np.mean(many > rivals)
    held = []
    for _ in range(150):
        ours = method()
        found = (
            aggregates.interquartile_mean(ours),
            aggregates.profile(ours, [0.41])[:, 0],
            aggregates.probability_of_improvement(ours, method(-0.01)),
        )
        held.append([low <= truth <= high for truth, (_, low, high) in zip(truths, found, strict=True)])
    print(np.mean(held, axis=0))
    assert np.mean(held, axis=0).min() >= ENOUGH


def test_a_reference_is_no_sample_of_runs():
    ours, one = [Runs(np.arange(1.0, 6), 0.1)], Runs(np.zeros(1), 0.1)
    assert aggregates.probability_of_improvement(ours, [one]).low == pytest.approx(0.025)
    assert aggregates.probability_of_improvement(ours, [one._replace(reference=True)]).low == pytest.approx(
        0.025**0.2
    )


def test_the_rivals_luck_counts_too():
    ours = [Runs(np.ones(5), 0.01)]
    assert aggregates.probability_of_improvement(ours, [Runs(np.zeros(5), 2.0)]) == (1, 0, 1)


def test_many_runs_on_one_id_do_not_make_up_for_few_on_another():
    _, low, _ = aggregates.profile([Runs(np.ones(1), 0.1), Runs(np.ones(1000), 0.1)], [0.5])
    assert low < 0.5
