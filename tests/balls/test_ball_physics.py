import copy
import itertools
import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pocket_arcade.envs.balls import World, compiled_engine, neighbours, numpy_crowd
from pocket_arcade.envs.balls.physics import Box

SIZE = (320.0, 568.0)
both_engines = pytest.mark.parametrize("engine", ["compiled", "numpy"])


def gas(seed, shape, radii=(5, 5), speed=1.0, size=SIZE):
    rng = np.random.default_rng(seed)
    return rng.uniform(0, size, (*shape, 2)), rng.normal(0, speed, (*shape, 2)), rng.uniform(*radii, shape)


def overlapping_pairs(positions, radii):
    squared = ((positions[:, None] - positions) ** 2).sum(axis=2)
    return sorted(map(tuple, np.argwhere(np.triu(squared < (radii[:, None] + radii) ** 2, 1)).tolist()))


def pair_hash(pair):
    bits = pair[0] << 32 | pair[1]
    for shift, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ bits >> shift) * multiplier % 2**64
    return bits ^ bits >> 31


def plain_substep(positions, velocities, radii, size, restitution):
    """The manual's description, one ball and one pair at a time."""
    positions += velocities
    for ball, axis in itertools.product(range(len(radii)), range(2)):
        for wall, inward in ((radii[ball], 1), (size[axis] - radii[ball], -1)):
            if (positions[ball, axis] - wall) * inward < 0:
                positions[ball, axis] = 2 * wall - positions[ball, axis]
                velocities[ball, axis] = inward * abs(velocities[ball, axis])
                break
    for one, other in sorted(overlapping_pairs(positions, radii), key=pair_hash):
        distance = math.dist(positions[one], positions[other])
        if distance < radii[one] + radii[other]:
            normal = (positions[other] - positions[one]) / distance
            reduced_mass = 1 / (radii[one] ** -2 + radii[other] ** -2)
            impulse = (
                (1 + restitution) * reduced_mass * max(0, (velocities[one] - velocities[other]) @ normal)
            )
            push = reduced_mass * (radii[one] + radii[other] - distance)
            for ball, way in ((one, -normal), (other, normal)):
                velocities[ball] += way * impulse / radii[ball] ** 2
                positions[ball] += way * push / radii[ball] ** 2
    positions[:] = positions.clip(radii[:, None], np.subtract(size, radii[:, None]))


@both_engines
@given(
    small=st.floats(3, 6),
    ratio=st.floats(1, 10),
    restitution=st.floats(0, 1),
    angle=st.floats(0, 2 * math.pi),
    speeds=st.tuples(*[st.floats(-1, 1)] * 4),
)
def test_two_balls_follow_the_closed_form(engine, small, ratio, restitution, angle, speeds):
    radii = np.array([small, small * ratio])
    normal, tangent = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
    (u1, u2, w1, w2), (m1, m2) = speeds, radii**2
    velocities = np.array([u1 * normal + w1 * tangent, u2 * normal + w2 * tangent])
    meeting = np.array([(160, 284), (160, 284) + normal * (radii.sum() - 0.5)])
    world = World(meeting - velocities, velocities, radii, restitution=restitution, engine=engine)
    world.step()
    if u1 > u2:
        momentum = m1 * u1 + m2 * u2
        u1, u2 = np.array([m2 * (u2 - u1), m1 * (u1 - u2)]) * restitution / (m1 + m2) + momentum / (m1 + m2)
    assert world.velocities == pytest.approx(np.array([[u1, w1], [u2, w2]]) @ [normal, tangent], abs=1e-10)
    pushes = 0.5 * np.outer([-m2, m1], normal) / (m1 + m2)
    assert world.positions == pytest.approx(meeting + pushes, abs=1e-10)


@both_engines
@pytest.mark.parametrize("restitution", [0, 0.6, 1])
def test_a_substep_is_the_plain_description(engine, restitution):
    positions, velocities, radii = gas(1, (150,), (3, 12), speed=0.3, size=(180, 220))
    world = World(positions, velocities, radii, (180, 220), restitution, engine)
    assert len(overlapping_pairs(positions, radii)) > 150
    world.step()
    plain_substep(positions, velocities, radii, (180, 220), restitution)
    assert world.positions == pytest.approx(positions, abs=1e-9)
    assert world.velocities == pytest.approx(velocities, abs=1e-9)


@both_engines
def test_walls_are_elastic_at_any_restitution(engine):
    world = World([[6, 300], [314, 562]], [[-2, 1], [1.5, 2]], restitution=0, engine=engine)
    world.step()
    assert world.positions.tolist() == [[6, 301], [314.5, 562]]
    assert world.velocities.tolist() == [[2, 1], [-1.5, -2]]


@both_engines
def test_a_ball_pushed_through_a_wall_is_clamped_and_keeps_its_velocity(engine):
    world = World([[5, 100], [7, 100]], [[0, 1], [0, 1]], engine=engine)
    world.step()
    assert world.positions.tolist() == [[5, 101], [11, 101]]
    assert world.velocities.tolist() == [[0, 1], [0, 1]]


@both_engines
def test_a_ball_as_wide_as_the_box_stays_inside(engine):
    world = World([[0, 50]], [[-2, 1]], size=(10, 100), engine=engine)
    world.step(5)
    assert world.positions.tolist() == [[5, 55]]


@pytest.mark.parametrize(
    ("balls", "radii", "size", "substep"),
    [
        (1, (5, 5), SIZE, 0.5),
        (100, (5, 5), SIZE, 0.5),
        (40, (2.1, 9), (400, 90), 0.1),
        (700, (5, 5), (900, 900), 0.5),
    ],
)
def test_the_engines_agree_on_one_small_world(balls, radii, size, substep):
    positions, velocities, radii = gas(balls, (balls,), radii, size=size)
    positions[:3] = positions[0]
    worlds = [World(positions, velocities, radii, size, 0.9, e, substep) for e in ("compiled", "numpy")]
    for world in worlds:
        world.step(150)
    assert np.array_equal(worlds[0].positions, worlds[1].positions)
    assert np.array_equal(worlds[0].velocities, worlds[1].velocities)


def cut_angles(offset, **options):
    """The degrees at which a resting ball leaves, for 50 shots that start at different distances."""
    positions = [[(100 - gap, 100), (120, 100 + offset)] for gap in np.linspace(0, 2.5, 50, endpoint=False)]
    world = World(positions, [[(2.5, 0), (0, 0)]] * 50, **options)
    world = pickle.loads(pickle.dumps(world))
    world.step(12)
    vx, vy = world.velocities[:, 1].T
    return np.degrees(np.arctan2(vy, vx))[vx != 0]


@both_engines
def test_a_finer_substep_catches_grazes_and_keeps_the_angle_of_a_cut(engine):
    exact = math.degrees(math.asin(0.6))
    assert len(cut_angles(9.9, engine=engine)) == 28
    assert abs(cut_angles(6, engine=engine) - exact).max() == pytest.approx(10.6, abs=0.4)
    assert len(cut_angles(9.9, engine=engine, substep=0.1)) == 50
    assert abs(cut_angles(6, engine=engine, substep=0.01) - exact).max() < 0.2


@settings(max_examples=25)
@given(
    seed=st.integers(0, 999),
    balls=st.integers(1, 200),
    largest=st.floats(2, 20),
    speed=st.floats(0, 3),
    restitution=st.floats(0, 1),
    stacked=st.integers(0, 12),
)
def test_the_engines_agree_and_worlds_do_not_meet(seed, balls, largest, speed, restitution, stacked):
    positions, velocities, radii = gas(seed, (3, balls), (2, largest), speed)
    positions[:, :stacked], velocities[:, :stacked] = (50, 50), 0
    compiled, vectorised = (
        World(positions, velocities, radii, SIZE, restitution, e) for e in ("compiled", "numpy")
    )
    alone = World(positions[2], velocities[2], radii[2], SIZE, restitution)
    for world in (compiled, vectorised, alone):
        world.step(2)
    for name in ("positions", "velocities"):
        assert np.array_equal(getattr(compiled, name), getattr(vectorised, name))
        assert np.array_equal(getattr(compiled, name)[2], getattr(alone, name))
    assert ((compiled.positions >= radii[..., None]) & (compiled.positions <= SIZE - radii[..., None])).all()


def test_a_kept_neighbour_list_misses_nothing_over_a_long_run():
    compiled, vectorised = (World(*gas(2, (300,), (4, 8)), engine=engine) for engine in ("compiled", "numpy"))
    for world in (compiled, vectorised):
        world.step(100)
        world.positions = world.positions[::-1]
        world.step(50)
    assert np.array_equal(compiled.positions, vectorised.positions)


@given(
    seed=st.integers(0, 999),
    balls=st.integers(1, 300),
    largest=st.floats(1, 10),
    size=st.sampled_from([(20.0, 20.0), (100.0, 130.0), (21.0, 3000.0), (3000.0, 21.0), (1e9, 1e9)]),
    on_lattice=st.booleans(),
)
def test_each_broad_phase_finds_exactly_the_pairs_that_overlap(seed, balls, largest, size, on_lattice):
    positions, velocities, radii = gas(seed, (balls,), (1, largest), size=size)
    if size[0] == 1e9:
        positions = 1e9 - positions % 100
    if on_lattice:  # balls that touch exactly, share centres, and lie on the edges of cells
        positions, radii = positions // 2 * 2, radii // 1
    expected = overlapping_pairs(positions, radii)

    near = neighbours.new_neighbours(balls, balls**2)
    found = neighbours.find_contacts(
        neighbours.Discs(positions, velocities, radii, radii.min(), radii.max()), near
    )
    assert sorted(divmod(pair, 2**32) for pair in near.contacts[:found].tolist()) == expected

    twice = [np.concatenate([array, array]) for array in (positions, velocities, radii)]
    first, second = numpy_crowd.find_contacts(
        numpy_crowd.Crowd(*twice, np.array([balls] * 2)), Box(*size, 1.0)
    )
    expected += [(one + balls, other + balls) for one, other in expected]
    assert sorted(zip(first.tolist(), second.tolist(), strict=True)) == expected


@pytest.mark.parametrize(
    ("engine", "balls", "size", "frames"),
    [("compiled", 100, SIZE, 10_000), ("compiled", 80, (110, 110), 10_000), ("numpy", 80, (110, 110), 200)],
    ids=["sparse", "crowded", "crowded-numpy"],
)
def test_energy_holds(engine, balls, size, frames):
    world = World(*gas(3, (balls,), (3, 8), size=size), size, engine=engine)
    energy = world.energy
    world.step(frames)
    assert world.energy == pytest.approx(energy, rel=1e-11)


@both_engines
@pytest.mark.parametrize("restitution", [0.3, 1])
def test_momentum_holds_away_from_walls(engine, restitution):
    positions, velocities, radii = gas(4, (200,), (2, 8), size=(150, 150))
    world = World(positions + 5000, velocities, radii, (10_000, 10_000), restitution, engine)
    energy = world.energy
    world.step(30)
    assert radii**2 @ world.velocities == pytest.approx(radii**2 @ velocities, abs=1e-9)
    assert world.energy < 0.7 * energy if restitution < 1 else world.energy == pytest.approx(energy)


def test_equal_speeds_settle_to_maxwell_boltzmann():
    positions, velocities, _ = gas(5, (4000,), size=(1500, 1500))
    world = World(positions, velocities / np.hypot(*velocities.T)[:, None], size=(1500, 1500))

    def distance_from_rayleigh():
        speeds = np.sort(np.hypot(*world.velocities.T))
        return abs(1 - np.exp(-(speeds**2)) - (np.arange(4000) + 0.5) / 4000).max()

    assert distance_from_rayleigh() > 0.5
    world.step(400)
    assert distance_from_rayleigh() < 1.63 / math.sqrt(4000)  # Kolmogorov-Smirnov, at the 1% level


@both_engines
def test_a_pile_on_one_centre_spreads_out(engine):
    world = World(np.full((120, 2), 160), np.zeros((120, 2)), engine=engine)
    world.step(120)
    apart = np.linalg.norm(world.positions[:, None] - world.positions, axis=2) + 10 * np.eye(120)
    assert apart.min() > 9
    assert not world.velocities.any()


def test_a_long_chain_takes_few_rounds(monkeypatch):
    rounds, collide = [], numpy_crowd._collide
    monkeypatch.setattr(numpy_crowd, "_collide", lambda *arguments: rounds.append(collide(*arguments)))
    chain = np.column_stack([20 + 9.0 * np.arange(10_000), np.full(10_000, 20)])
    World(chain, np.zeros_like(chain), size=(91_000, 40), engine="numpy").step()
    assert 2 <= len(rounds) <= 12


@both_engines
def test_the_fastest_ball_cannot_pass_through_another(engine):
    world = World([[100, 50], [200, 50]], [[160, 0], [0, 0]], engine=engine)
    world.step()
    assert world.velocities.tolist() == [[0, 0], [160, 0]]


@both_engines
def test_a_ball_sped_up_within_a_frame_gets_shorter_substeps(engine):
    # The heavy ball's own substeps are half a pixel, in which the light one would fly nearly a pixel.
    positions, velocities = [[50, 50], [61.25, 50], [65.25, 51.97]], [[10, 0], [0, 0], [0, 0]]
    world = World(positions, velocities, [10, 1, 1], engine=engine)
    world.step()
    assert world.velocities[2, 1] > 0  # the graze is 0.7 pixels long


@both_engines
@pytest.mark.parametrize(("speed", "frames_done"), [(30, 2), (33, 0), (1e200, 0)])
def test_a_frame_past_64_substeps_changes_no_world(engine, speed, frames_done):
    # At 30, the heavy ball is within the limit of 32 until it doubles that in the light one.
    positions, velocities = [[[50, 50], [122, 50]]] * 2, [[[1, 0], [0, 0]], [[speed, 0], [0, 0]]]
    world = World(positions, velocities, [10, 1], engine=engine)
    with pytest.raises(ValueError, match="too fast"):
        world.step(5)
    assert world.positions == pytest.approx(positions + frames_done * np.array(velocities))
    assert world.velocities.tolist() == velocities


@both_engines
def test_too_large_a_pile_is_refused_and_changes_nothing(engine, monkeypatch):
    monkeypatch.setattr(compiled_engine, "MAX_NEAR_PAIRS", 1000)
    monkeypatch.setattr(numpy_crowd, "MAX_CONTACTS", 1000)
    world = World(np.full((100, 2), 50), np.ones((100, 2)), engine=engine)
    with pytest.raises(ValueError, match="piled up"):
        world.step()
    assert (world.positions == 50).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"positions": [[np.nan, 1], [2, 2]]}, "positions must be finite"),
        ({"positions": [[1, 1], [2]]}, "rows of one length"),
        ({"positions": [1, 2]}, "shape"),
        ({"positions": np.zeros((0, 2))}, "at least one ball"),
        ({"positions": "here"}, "real numbers"),
        ({"positions": [[10, 10], [321, 10]]}, r"\(321, 10\), is outside the 320x568 box"),
        ({"positions": np.broadcast_to(1.0, (1_000_001, 2))}, "1,000,000 balls"),
        ({"positions": np.broadcast_to(1.0, (10**6, 10**6, 2))}, "1,000,000 balls"),
        ({"velocities": [[0, np.inf], [0, 0]]}, "velocities must be finite"),
        ({"velocities": [[0, 0]]}, "velocities must have shape"),
        ({"radii": 0}, "positive"),
        ({"radii": np.nan}, "finite"),
        ({"radii": [1, 10.1]}, "tenfold"),
        ({"radii": [1, 2, 3]}, "radii must be one number"),
        ({"radii": 161}, "wider"),
        ({"radii": 155}, "cover 83.1%"),
        ({"size": (100, -1)}, "size"),
        ({"size": 100}, "size"),
        ({"size": (1e11, 100)}, "times the smallest radius"),
        ({"restitution": 1.1}, "restitution"),
        ({"restitution": np.nan}, "restitution"),
        ({"engine": "gpu"}, "compiled, numpy"),
    ],
)
def test_bad_worlds_are_refused(change, message):
    with pytest.raises(ValueError, match=message):
        World(**{"positions": [[10, 10], [50, 50]], "velocities": np.zeros((2, 2))} | change)


@pytest.mark.parametrize("frames", [-1, 1.5, True, "2"])
def test_bad_frame_counts_are_refused(frames):
    with pytest.raises(ValueError, match="frames"):
        World([[10, 10]], [[0, 0]]).step(frames)


@both_engines
def test_a_world_shares_no_array_with_its_caller(engine):
    positions, velocities, radii = (np.asfortranarray(array, np.float32) for array in gas(6, (2, 30), (3, 6)))
    world, kept = World(positions, velocities, radii, engine=engine), positions.copy()
    before = world.positions
    world.step(np.int32(3))
    assert np.array_equal(positions, kept)
    assert np.array_equal(before, kept)
    energy = world.energy
    world.velocities *= 2
    assert world.energy == pytest.approx(4 * energy)


@both_engines
def test_copies_go_on_alike(engine):
    world = World(*gas(7, (100,)), engine=engine)
    world.step(3)
    copies = [copy.copy(world), copy.deepcopy(world), pickle.loads(pickle.dumps(world))]
    for each in (world, *copies):
        each.step(10)
    assert all(np.array_equal(each.positions, world.positions) for each in copies)
