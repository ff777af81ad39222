"""A local chat-completions server, and a tiny transformers model in a folder."""

import threading
import time
from collections import Counter

from tests.support.servers import JsonServer


def completion(text, finish="stop", **message):
    choice = {
        "index": 0,
        "finish_reason": finish,
        "message": {"role": "assistant", "content": text} | message,
    }
    return 200, {"id": "c", "object": "chat.completion", "model": "m-2027", "choices": [choice]}


class ChatServer(JsonServer):
    """`faults` holds, for a last message, the answers to give before a sound one."""

    def __init__(self, faults=None):
        self.faults, self.calls, self.lock = faults or {}, [], threading.Lock()
        self.under_way = self.most_at_once = 0

    @property
    def system(self):
        return f"openai:m@{self.url}/v1"

    def asked(self):
        return Counter(body["messages"][-1]["content"] for _, _, body in self.calls)

    def answer(self, method, path, headers, body):
        said = [message["content"] for message in body["messages"] if message["role"] != "system"]
        with self.lock:
            self.calls.append((time.monotonic(), headers, body))
            self.under_way += 1
            self.most_at_once = max(self.most_at_once, self.under_way)
            fault = self.faults[said[-1]].pop(0) if self.faults.get(said[-1]) else None
        time.sleep(fault if isinstance(fault, float) else 0.05)
        with self.lock:
            self.under_way -= 1
        return fault if isinstance(fault, tuple) else completion(f"Re ({' / '.join(said)})")


def tiny_model(
    folder, template="{% for m in messages %}{{ m.role }} {{ m.content }} {% endfor %}assistant"
):
    import tokenizers
    import torch
    import transformers

    words = ["<end>", "<unk>", "system", "user", "assistant", *(f"w{i}" for i in range(40))]
    splitter = tokenizers.Tokenizer(
        tokenizers.models.WordLevel({w: i for i, w in enumerate(words)}, "<unk>")
    )
    splitter.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=splitter, eos_token="<end>")
    tokenizer.chat_template = template
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"n_layer": 1, "n_head": 2, "n_embd": 16, "n_positions": 400, "initializer_range": 1.0}
    config = transformers.GPT2Config(vocab_size=len(words), eos_token_id=0, bos_token_id=0, **sizes)
    transformers.GPT2LMHeadModel(config).save_pretrained(folder)
    return folder
