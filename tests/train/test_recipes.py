import pytest
from hypothesis import given
from hypothesis import strategies as st

from pocket_arcade.train.runs.ppo_settings import PpoSettings
from pocket_arcade.train.runs.request import Request, make_plan, resumed_plan
from pocket_arcade.train.runs.training_env import TrainingEnv

CLEAN = "[ppo]\nlearning_rate = 0.002\nlayers = [8, 8]\n[ppo.aids]\npass_rate = 0.5\n"


def plan_from(folder, text, **tuned):
    (folder / "recipe.toml").write_bytes(text.encode(errors="replace"))
    return make_plan(Request("Puzzle8-v0", "ppo", 0, None, None, {}, str(folder / "recipe.toml"), tuned))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff# Mine\r\n\r\n" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        'format_version = "1"\n' + CLEAN,
        CLEAN.upper().replace("_", "-"),
        "format_version = 1\nlearning_rate = 2e-3\nlayers = [8, 8]\naids.pass_rate = 0.5\n[dqn]\ngamma = 0.1",
    ],
)
def test_a_recipe_lies_over_the_ids_own_and_under_the_flags(tmp_path, text):
    plan = plan_from(tmp_path, text, epochs=3)
    assert [plan.settings[name] for name in ("learning_rate", "layers", "epochs")] == [0.002, [8, 8], 3]
    assert (plan.aids["pass_rate"], plan.aids["last_scramble"], plan.settings["gamma"]) == (0.5, 30, 0.98)
    assert plan_from(tmp_path, text, learning_rate=0.1).settings["learning_rate"] == 0.1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("learning_rate: 1", "line 1"),
        ("gamma =\N{NO-BREAK SPACE}1", r"in 'gamma =\\xa01'"),
        ("lerning_rate = 1", "unknown setting of ppo 'lerning_rate'"),
        ("gamma = 2", "gamma must be a number from 0 to 1"),
        ("gamma = nan", "gamma must be"),
        ("layers = []", "at least one"),
        ("layers = [100000]", "4,096"),
        ("format_version = 2", "format_version is 2"),
        ("aids = 3", "must be a table"),
        ("[aids]\nluck = 1", "unknown aid 'luck'"),
        ("[dqn]\ngamma = 0.5", "none for ppo"),
        ("gamma = 0.5\nGamma = 0.6", "given twice"),
        ("[options]\nthreads = 2", "unknown option 'threads'"),
        pytest.param("#" * 1_000_001, "limit of 1 MB", id="too long"),
    ],
)
def test_a_bad_recipe_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(ValueError, match=cause):
        plan_from(tmp_path, text)


VALUES = st.sampled_from(
    ["0", "-1", "1e400", "2.5", "true", "[]", "[1]", "{a=1}", "'x'", "2020-01-01", "9" * 400]
)
LINES = st.builds(
    "{} = {}".format, st.sampled_from([*vars(PpoSettings()), "aids", "ppo", "options.rows"]), VALUES
)


@given(st.lists(LINES | st.text(max_size=20), max_size=3))
def test_any_text_gives_a_plan_or_a_message(tmp_path_factory, lines):
    try:
        plan = plan_from(tmp_path_factory.getbasetemp(), "\n".join(lines))
    except ValueError as error:
        assert str(error)
    else:
        usual = vars(PpoSettings(critic_lambda=plan.settings["critic_lambda"] and 0.5))
        assert {name: type(value) for name, value in plan.settings.items()} == {
            name: type(value) for name, value in usual.items()
        }


def test_a_puzzle_trains_on_the_general_recipe_unless_designed_features_are_asked_for():
    plain, raw, designed = (
        make_plan(Request("Puzzle8-v0", features=kind)) for kind in (None, "raw", "designed")
    )
    assert (plain.settings, plain.options) == (raw.settings, raw.options)
    assert plain.aids == raw.aids | {"manhattan_bonus": 0}
    assert (designed.options, designed.settings["network"], designed.aids["manhattan_bonus"]) == (
        {},
        "game",
        1,
    )
    assert make_plan(Request("Match3-v0")).options == {}


@pytest.mark.parametrize(("bonus", "rewards"), [(0, {-1}), (3, {-4, 2})])
def test_shaping_can_be_added_to_the_general_recipe(bonus, rewards):
    env = TrainingEnv(make_plan(Request("Puzzle8-v0", tuned={"aids.manhattan_bonus": bonus})), 64, 0)
    env.start()
    assert set(env.step(env.policy_input.allowed.argmax(axis=1)).rewards) == rewards


def test_a_run_resumes_with_the_recipe_file_that_began_it(tmp_path):
    plan = plan_from(tmp_path, CLEAN)
    assert resumed_plan(plan, Request("Puzzle8-v0", recipe=str(tmp_path / "recipe.toml")), tmp_path) == plan
