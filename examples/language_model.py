"""Teaches a small language model easy 8-puzzles, on a CPU: first from reference solutions, and then by GRPO.

It needs the `trl` extra. After each stage it prints the mark by difficulty, and writes the replies, which
`pocket-arcade grade OUT/test.jsonl OUT/test-grpo.jsonl` reads.
"""

import argparse
import json
import random
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, get_linear_schedule_with_warmup, set_seed
from trl import GRPOConfig, GRPOTrainer

import pocket_arcade as pa

DISTANCES, BATCH, LONGEST_REPLY = (1, 8), 8, 24
# The model's own template, without its system message, which is longer than a board.
TEMPLATE = (
    "{% for turn in messages %}<|im_start|>{{ turn.role }}\n{{ turn.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
Tasks = list[dict[str, Any]]


def every_board(split: str, seed: int) -> Tasks:
    tasks = pa.text_tasks("Puzzle8-v0", 300, seed=seed, split=split, distance=DISTANCES, brief=True)
    return list({task["prompt"]: task for task in tasks}.values())


def chat(tokenizer: Any, task: dict[str, Any]) -> str:
    turns = [{"role": "user", "content": task["prompt"]}]
    return str(tokenizer.apply_chat_template(turns, tokenize=False, add_generation_prompt=True))


def measure(model: Any, tokenizer: Any, tasks: Tasks, path: Path) -> None:
    prompts = tokenizer(
        [chat(tokenizer, task) for task in tasks], padding=True, padding_side="left", return_tensors="pt"
    )
    with torch.autocast("cpu", torch.bfloat16):
        tokens = model.eval().generate(
            **prompts, max_new_tokens=LONGEST_REPLY, do_sample=False, use_cache=True
        )
    replies = tokenizer.batch_decode(tokens[:, prompts["input_ids"].shape[1] :], skip_special_tokens=True)
    pairs = list(zip(tasks, replies, strict=True))
    write(path, [{"id": task["id"], "reply": reply} for task, reply in pairs])
    print(path.stem)
    for distance in sorted({task["difficulty"] for task in tasks}):
        marks = [pa.grade(task, reply) for task, reply in pairs if task["difficulty"] == distance]
        solved, mean = sum(mark.solved for mark in marks), fmean(mark.score for mark in marks)
        print(f"  distance {distance}: mark {mean:.3f}, solved {solved} of {len(marks)}", flush=True)


def write(path: Path, records: Tasks) -> None:
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")


def imitate(model: Any, tokenizer: Any, tasks: Tasks, steps: int) -> None:
    """Only the replies' tokens go through the last layer, which saves a fifth of the time."""
    model.train().get_input_embeddings().requires_grad_(False)
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-4, betas=(0.9, 0.95), fused=True)
    schedule = get_linear_schedule_with_warmup(optimizer, steps // 15, steps)
    waiting: Tasks = []
    for step in range(steps):
        waiting = waiting if len(waiting) >= BATCH else random.sample(tasks, len(tasks))
        batch = [waiting.pop() for _ in range(BATCH)]
        prompts = [chat(tokenizer, task) for task in batch]
        texts = [
            prompt + task["solution"] + tokenizer.eos_token
            for prompt, task in zip(prompts, batch, strict=True)
        ]
        inputs = tokenizer(texts, padding=True, padding_side="right", return_tensors="pt")
        tokens, starts = inputs["input_ids"], torch.tensor(list(map(len, tokenizer(prompts)["input_ids"])))
        is_reply = (inputs["attention_mask"].bool() & (torch.arange(tokens.shape[1]) >= starts[:, None]))[
            :, 1:
        ]
        with torch.autocast("cpu", torch.bfloat16):
            hidden = model.base_model(tokens[:, :-1], use_cache=False).last_hidden_state
            logits = model.get_output_embeddings()(hidden[is_reply])
        loss = torch.nn.functional.cross_entropy(logits.float(), tokens[:, 1:][is_reply])
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        if step % 10 == 0:
            print(f"step {step}: loss {loss.item():.3f}", flush=True)


def reinforce(model: Any, tokenizer: Any, tasks: Tasks, steps: int, seed: int, out: Path) -> None:
    settings = GRPOConfig(
        str(out),
        max_steps=steps,
        per_device_train_batch_size=16,
        num_generations=8,
        max_completion_length=LONGEST_REPLY,
        learning_rate=1e-5,
        use_cpu=True,
        bf16=True,
        gradient_checkpointing=False,
        logging_steps=1,
        save_strategy="no",
        report_to="none",
        seed=seed,
    )
    GRPOTrainer(model, pa.text_reward, settings, pa.text_dataset(tasks), processing_class=tokenizer).train()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="A new folder, for the tasks, the replies and the model.")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--steps", type=int, default=140, help="Of supervised tuning.")
    parser.add_argument("--grpo-steps", type=int, default=12)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    out, seed = arguments.out, arguments.seed
    if out.exists():
        parser.error(f"{out} is there already")
    set_seed(seed)
    tokenizer = AutoTokenizer.from_pretrained(arguments.model)
    tokenizer.chat_template = TEMPLATE
    model = AutoModelForCausalLM.from_pretrained(arguments.model, dtype=torch.float32)
    train, test = every_board("train", seed), every_board("test", seed)
    out.mkdir(parents=True)
    write(out / "train.jsonl", train[: len(test)])
    write(out / "test.jsonl", test)

    measure(model, tokenizer, test, out / "test-before.jsonl")
    imitate(model, tokenizer, train, arguments.steps)
    measure(model, tokenizer, test, out / "test-tuned.jsonl")
    reinforce(model, tokenizer, train, arguments.grpo_steps, seed, out)
    measure(model, tokenizer, test, out / "test-grpo.jsonl")
    measure(model, tokenizer, train[: len(test)], out / "train-grpo.jsonl")
    model.save_pretrained(out / "model")
    tokenizer.save_pretrained(out / "model")


if __name__ == "__main__":
    main()
