"""What test_language_models.py runs where the libraries are installed, in a folder with a tiny model."""

import json
import re
import runpy
import shlex
import sys
import threading
from pathlib import Path

import loopback
import pytest

import pocket_arcade as pa

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "text-tasks.md").read_text(encoding="utf-8")
TRL, SERVER, CLIENT = re.findall(r"^```python recipe\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"  # a folder of that name goes before the hub


def run_script(path, *arguments):
    sys.argv = [str(path), *arguments]
    runpy.run_path(str(path), run_name="__main__")


def trl():
    from datasets import concatenate_datasets
    from trl import SFTConfig, SFTTrainer

    exec(TRL, {})
    history = json.loads(Path("grpo/checkpoint-2/trainer_state.json").read_text())
    assert history["global_step"] == 2

    tasks = pa.text_tasks("Puzzle8-v0", 2) + pa.text_tasks("Match3Swap-v0", 2)
    for chat in (True, False):
        joined = concatenate_datasets([pa.text_dataset(tasks[:2], chat), pa.text_dataset(tasks[2:], chat)])
        assert pa.text_reward(completions=joined["completion"], task=joined["task"], prompts=[]) == [1] * 4
        assert pa.text_reward(completions=joined["prompt"], task=joined["task"]) == [0] * 4
        settings = SFTConfig("sft", max_steps=1, use_cpu=True, save_strategy="no")
        assert SFTTrainer(MODEL, settings, train_dataset=joined).train().training_loss > 0

    run_script(ROOT / "examples" / "language_model.py", "out", "--steps", "300", "--grpo-steps", "2")
    test = list(map(json.loads, Path("out/test.jsonl").read_text().splitlines()))
    for stage, is_read in [("before", False), ("grpo", True)]:
        replies = [
            json.loads(line)["reply"] for line in Path(f"out/test-{stage}.jsonl").read_text().splitlines()
        ]
        assert any(pa.grade(task, reply).score for task, reply in zip(test, replies, strict=True)) == is_read


def inspect():
    from inspect_ai import eval
    from inspect_ai.log import list_eval_logs, read_eval_log
    from inspect_ai.model import ModelOutput, ModelUsage, get_model

    sys.argv = shlex.split(re.search(r"^inspect eval .*", PAGE, re.MULTILINE)[0])
    with pytest.raises(SystemExit) as ending:
        runpy.run_module("inspect_ai", run_name="__main__")
    log = read_eval_log(list_eval_logs("logs")[0])
    assert (ending.value.code, log.status, len(log.samples)) == (0, "success", 4), log.error

    tasks = pa.text_tasks("Puzzle8-v0", 4, split="test", distance=(4, 5))
    known = {task["prompt"]: task["solution"] for task in tasks if task["difficulty"] == 4}

    def reply(messages, *_):
        output = ModelOutput.from_content("mock", known.get(messages[-1].text, "I give up."))
        output.usage = ModelUsage()  # otherwise the mock downloads a tokenizer to count with
        return output

    model = get_model("mockllm/model", custom_outputs=reply)
    (log,) = eval("pocket_arcade/tasks", model=model, task_args={"count": 4, "distance": [4, 5]})
    metrics = {name: metric.value for name, metric in log.results.scores[0].metrics.items()}
    assert metrics.items() >= {"mean": 0.5, "difficulty 4": 1, "difficulty 5": 0}.items(), metrics


def openenv():
    import gymnasium as gym
    import uvicorn
    from openenv.core import GenericEnvClient

    listening, start_up = threading.Event(), uvicorn.Server.startup

    async def start_up_and_say_so(server, *arguments, **keywords):
        await start_up(server, *arguments, **keywords)
        listening.set()

    uvicorn.Server.startup = start_up_and_say_so
    threading.Thread(target=exec, args=(SERVER, {}), daemon=True).start()
    assert listening.wait(180)
    exec(CLIENT, played := {})
    assert played["result"].observation["prompt"].endswith("The game is over.")

    address, twin = "http://127.0.0.1:8000", pa.TextWrapper(gym.make("Match3Levels-v0"))
    with GenericEnvClient(address).sync() as env, GenericEnvClient(address).sync() as other:
        prompt = env.reset(seed=5, level=18).observation["prompt"]
        assert (
            other.reset(seed=6).observation["prompt"]
            != prompt
            == twin.reset(seed=5, options={"level": 18})[0]
        )
        for reply in ("pass", prompt.split("Legal moves: ")[1].split(",")[0]):
            result, (prompt, reward, _, _, info) = env.step({"reply": reply}), twin.step(reply)
            assert (result.observation["prompt"], result.reward) == (prompt, reward)
            assert result.observation["reply_error"] == info["reply_error"]
        assert (env.state()["step_count"], other.state()["step_count"]) == (2, 0)
        with pytest.raises(RuntimeError, match="may not name the server's files"):
            env.reset(level="mine.toml")


if __name__ == "__main__":
    loopback.bring_up()
    check = {"trl": trl, "inspect": inspect, "openenv": openenv}[sys.argv[1]]
    if check is not openenv:
        run_script(Path(__file__).with_name("tiny_model.py"), MODEL)
    check()
