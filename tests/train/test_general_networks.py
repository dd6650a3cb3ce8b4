"""The networks that the form of an observation calls for."""

import gymnasium as gym
import numpy as np
import pytest
import torch

from pocket_arcade.agents.aids.features import features_for
from pocket_arcade.agents.networks.encoders import PATCH, PatchEncoder, in_patches
from pocket_arcade.agents.networks.sparse import bags_of
from pocket_arcade.agents.networks.sparse_mlp import FlatMlp
from pocket_arcade.agents.networks.trainable import run_dense_layers, trainable
from pocket_arcade.envs.core.observation import make_observation


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("layers", [[16], [80, 32], [128, 64, 20]], ids=str)
def test_the_kernels_and_the_path_for_a_gpu_match_dense_layers(layers, threads, monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: threads)
    torch.manual_seed(0)
    network = FlatMlp(37, layers, 5)
    module, inputs, wanted = (
        trainable(network),
        torch.randn(150, 37) * (torch.rand(150, 37) < 0.2),
        torch.randn(150, 5),
    )
    weights = [part for layer in network.layers.layers for part in (layer.table, layer.bias)]
    for part in weights:
        part.data.normal_(0, 0.2)
    dense = inputs @ weights[0] + weights[1]
    for table, bias in zip(weights[2::2], weights[3::2], strict=True):
        dense = dense.relu() @ table + bias

    def results(outputs):
        return outputs[:, :5], *torch.autograd.grad((outputs[:, :5] - wanted).square().mean(), weights)

    expected = results(dense)
    for outputs in (module(inputs), run_dense_layers(bags_of(inputs.numpy()), weights)):
        torch.testing.assert_close(results(outputs), expected, atol=1e-5, rtol=1e-4)


def played(env_id, observation, steps=3, **options):
    """A random network as a function of observations, and some observations with their masks."""
    envs, rng = gym.make_vec(env_id, 12, observation=observation, **options), np.random.default_rng(0)
    seen, infos = envs.reset(seed=0)
    for _ in range(steps):
        seen, *_, infos = envs.step(
            (rng.random(infos["action_mask"].shape) + infos["action_mask"]).argmax(axis=1)
        )
    features = features_for(envs.unwrapped.game, "general")
    network = features.network([32, 16])
    network.bind(
        {
            name: rng.normal(0, 0.3, shape).astype(np.float32)
            for name, shape in network.weight_shapes().items()
        }
    )

    def outputs(observations, previous=seen):
        return network(features.encode(observations, previous, infos["action_mask"]).inputs)

    return outputs, seen, infos["action_mask"], envs


@pytest.mark.parametrize("env_id", ["Match3-v0", "Match3Swap-v0", "Match3Levels-v0"])
def test_renaming_the_colours_changes_no_score(env_id):
    outputs, planes, masks, envs = played(env_id, "planes")
    grid, order = make_observation(envs.unwrapped.game, "planes").grid, np.arange(planes.shape[1])
    for first in (0, len(order) - grid.constants)[: 1 + grid.constant_per_kind]:
        order[first : first + grid.kinds] = np.roll(order[first : first + grid.kinds], 1)
    scores = outputs(planes)[:, :-1]
    assert outputs(np.ascontiguousarray(planes[:, order]))[:, :-1] == pytest.approx(scores, abs=1e-5)
    assert np.array_equal(scores != 0, masks > 0)


@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        ("Match3-v0", {}),
        ("Match3Swap-v0", {"rows": 5, "columns": 16, "diagonals": True}),
        ("Match3Levels-v0", {}),
    ],
)
def test_a_grid_names_the_two_cells_that_an_action_exchanges(env_id, options):
    """The oracle is the game: a legal swap lines up three, and a drag moves the cursor."""
    _, planes, masks, envs = played(env_id, "planes", steps=int(env_id == "Match3-v0"), **options)
    grid, width = make_observation(envs.unwrapped.game, "planes").grid, planes.shape[3]
    actions = masks.argmax(axis=1)
    for before, after, action in zip(planes, envs.step(actions)[0], actions, strict=True):
        cell, down, right = grid.actions[action]
        if grid.cursor is not None:
            assert after[grid.cursor].argmax() == before[grid.cursor].argmax() + down * width + right
        elif all(
            before[: grid.kinds].reshape(grid.kinds, -1)[:, [cell, cell + down * width + right]].any(axis=0)
        ):
            colors, (row, column) = before[: grid.kinds].copy(), divmod(cell, width)
            rows, columns = [row, row + down], [column, column + right]
            colors[:, rows, columns] = colors[:, rows[::-1], columns[::-1]]
            runs = (
                colors[:, 2:] * colors[:, 1:-1] * colors[:, :-2],
                colors[..., 2:] * colors[..., 1:-1] * colors[..., :-2],
            )
            assert any(run.any() for run in runs)


def test_a_swaps_score_depends_on_the_tiles_near_it_alone():
    outputs, planes, masks, envs = played("Match3Swap-v0", "planes", rows=16, columns=16)
    changed = planes.copy()
    changed[:, :6, 8, 8] = np.roll(planes[:, :6, 8, 8], 1, axis=1)
    differs = (outputs(changed) != outputs(planes))[:, :-1]
    cells = np.array([cell for cell, _, _ in make_observation(envs.unwrapped.game, "planes").grid.actions])
    steps = abs(cells // 16 - 8) + abs(cells % 16 - 8)
    assert not differs[:, steps > 9].any()
    assert differs[(masks > 0) & (steps <= 1)].mean() > 0.5


def test_a_board_network_sees_every_cell_and_where_the_cursor_was():
    outputs, planes, _, _ = played("Puzzle24-v0", "planes", rows=3, columns=7)
    for cell in np.ndindex(3, 7):
        changed = planes.copy()
        changed[:, 1:, *cell] = np.roll(planes[:, 1:, *cell], 1, axis=1)
        assert ((outputs(changed) != outputs(planes)).any(axis=1) == (planes[:, 0, *cell] == 0)).all()
    assert (outputs(planes, np.roll(planes, 1, axis=2)) != outputs(planes)).any(axis=1).all()


def test_the_order_of_the_nearest_entities_does_not_matter():
    outputs, rows, _, _ = played("BallDodge-v0", "entities", steps=40)
    assert outputs(rows).std(axis=0).min() > 0
    assert outputs(rows[:, [2, 0, 1, *range(3, 16)]]) == pytest.approx(outputs(rows), abs=1e-4)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"kinds": 9}, "do not fit"),
        ({"cursor": 7}, "do not fit"),
        ({"actions": [(0, 0, 1)]}, "places 1 actions"),
        ({"actions": [(64, 0, 1)] * 112}, "off the board"),
    ],
)
def test_a_grid_that_does_not_fit_its_game_is_refused(monkeypatch, changes, cause):
    game = gym.make("Match3Swap-v0", observation="planes").unwrapped.game
    planes = make_observation(game, "planes")
    planes.grid = planes.grid._replace(**changes)
    monkeypatch.setattr("pocket_arcade.agents.aids.features.make_observation", lambda *_: planes)
    with pytest.raises(ValueError, match=cause):
        features_for(game, "general").network([16])


@pytest.mark.parametrize("side", [32, 30])
def test_a_small_pictures_patches_are_a_convolution(side):
    torch.manual_seed(0)
    pictures = np.random.default_rng(0).integers(256, size=(3, side, side, 3), dtype=np.uint8)
    module = trainable(encoder := PatchEncoder(side, side, 3))
    weight = encoder.each.weight.reshape(-1, PATCH, PATCH, 3).permute(0, 3, 1, 2)
    centred = torch.as_tensor(pictures).permute(0, 3, 1, 2) / 128 - 1
    expected = torch.conv2d(centred, weight, encoder.each.bias, PATCH).relu().permute(0, 2, 3, 1).flatten(1)
    torch.testing.assert_close(module(torch.as_tensor(in_patches(pictures))), expected, atol=1e-5, rtol=1e-4)
