"""Writes a chat model with random weights to a folder, so that no test downloads one."""

import sys

from tokenizers import ByteLevelBPETokenizer
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast, set_seed

import pocket_arcade as pa

TEMPLATE = (
    "{% for turn in messages %}<|im_start|>{{ turn.role }}\n{{ turn.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)

trained = ByteLevelBPETokenizer()
texts = [task[key] for task in pa.text_tasks("Puzzle8-v0", 20) for key in ("prompt", "solution")]
trained.train_from_iterator(texts, special_tokens=["<|im_end|>", "<|im_start|>"], show_progress=False)
trained.save("tokenizer.json")
tokenizer = PreTrainedTokenizerFast(
    tokenizer_file="tokenizer.json", eos_token="<|im_end|>", pad_token="<|im_end|>", chat_template=TEMPLATE
)
tokenizer.save_pretrained(sys.argv[1])
set_seed(0)
sizes = {"hidden_size": 96, "intermediate_size": 96, "num_hidden_layers": 1, "num_attention_heads": 2}
config = LlamaConfig(
    vocab_size=len(tokenizer), eos_token_id=0, pad_token_id=0, initializer_range=0.1, **sizes
)
LlamaForCausalLM(config).save_pretrained(sys.argv[1])
