"""A transformers model, by its name on the Hub or its folder. None of its own code is run."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
import transformers
from jinja2 import TemplateError
from transformers.utils.hub import cached_file

from generation.corpora.records import Prompt
from generation.errors import InputError
from generation.external.config import ExternalConfig
from generation.external.messages import Message, chat_messages
from generation.memory import MicroBatches
from generation.replies import Flaw, Reply
from generation.seeds import derive_seed

_LABELS = {"system": "", "user": "User: ", "assistant": "Assistant: "}


class HuggingFaceModel:
    def __init__(self, config: ExternalConfig, device: torch.device) -> None:
        self.config, self.device = config, device
        name = config.system.partition(":")[2]
        library: Any = transformers
        library.logging.set_verbosity_error()
        library.logging.disable_progress_bar()
        safely = {"revision": config.revision, "trust_remote_code": False}
        try:
            about = library.AutoConfig.from_pretrained(name, **safely)
            self.tokenizer = library.AutoTokenizer.from_pretrained(name, **safely)
            self.reads_apart = about.is_encoder_decoder
            kind = (
                library.AutoModelForSeq2SeqLM if self.reads_apart else library.AutoModelForCausalLM
            )
            dtype = "auto" if device.type == "cuda" else torch.float32
            self.model = kind.from_pretrained(name, dtype=dtype, **safely).to(device).eval()
        except (OSError, ValueError, ImportError) as error:
            raise InputError(f"{config.system} can't be loaded: {str(error)[:500]}") from error
        self.revision = _revision(name, config.revision)
        self.tokenizer.padding_side = "right" if self.reads_apart else "left"
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        ends = self.model.generation_config.eos_token_id
        self.ends = {*(ends if isinstance(ends, list) else [ends]), self.tokenizer.eos_token_id} - {
            None
        }
        window = getattr(about, "max_position_embeddings", None) or self.tokenizer.model_max_length
        self.room = window - (0 if self.reads_apart else config.max_new_tokens)
        self.micro_batches = MicroBatches(config.batch_size)

    def replies(self, prompts: Sequence[Prompt]) -> Iterator[dict[str, Reply]]:
        inputs = {prompt.id: self._fitted(prompt) for prompt in prompts}
        if too_long := [key for key, ids in inputs.items() if len(ids) > self.room]:
            cause = "its last turn and max_new_tokens don't fit the model's window"
            yield dict.fromkeys(too_long, Reply(failure=cause))
        keys = sorted(inputs.keys() - too_long, key=lambda key: (-len(inputs[key]), key))
        for start in range(0, len(keys), self.config.batch_size):
            batch = [(key, inputs[key]) for key in keys[start : start + self.config.batch_size]]
            yield self.micro_batches.run(
                len(batch),
                lambda parts, batch=batch: {  # type: ignore[misc]
                    key: reply for part in parts for key, reply in self._generate(batch[part])
                },
            )

    def _fitted(self, prompt: Prompt) -> list[int]:
        """To fit the window, the earliest turns go first, and then the end of the document."""
        config = self.config
        while True:
            messages = chat_messages(prompt, config)
            first = int(messages[0]["role"] == "system")
            while len(ids := self._encode(messages)) > self.room and len(messages) > first + 1:
                del messages[first : first + 2]
            if len(ids) <= self.room or not config.document_words:
                return ids
            config = replace(config, document_words=config.document_words * 2 // 3)

    def _encode(self, messages: list[Message]) -> list[int]:
        if not self.tokenizer.chat_template:
            text = "\n".join(_LABELS[message["role"]] + message["content"] for message in messages)
            return list(self.tokenizer(f"{text}\nAssistant:")["input_ids"])
        try:
            text = self.tokenizer.apply_chat_template(
                messages, add_generation_prompt=True, tokenize=False
            )
        except TemplateError as error:
            if messages[0]["role"] != "system":
                raise InputError(f"The model's chat template refuses the turns: {error}") from error
            # Some templates have no system role.
            joined = {"role": "user", "content": "\n\n".join(m["content"] for m in messages[:2])}
            return self._encode([joined, *messages[2:]])
        return list(self.tokenizer(text, add_special_tokens=False)["input_ids"])

    def _generate(self, batch: list[tuple[str, list[int]]]) -> Iterator[tuple[str, Reply]]:
        padded = self.tokenizer.pad({"input_ids": [ids for _, ids in batch]}, return_tensors="pt")
        noise = [_OwnNoise(self.config, batch)] if self.config.temperature else []
        one_line = not self.tokenizer.chat_template and not self.reads_apart
        with torch.inference_mode():
            rows = self.model.generate(
                **padded.to(self.device),
                do_sample=False,
                num_beams=1,
                logits_processor=noise,
                max_new_tokens=self.config.max_new_tokens,
                eos_token_id=sorted(self.ends),
                pad_token_id=self.tokenizer.pad_token_id,
            )
        start = 1 if self.reads_apart else padded["input_ids"].size(1)
        for (key, _), row in zip(batch, rows[:, start:].tolist(), strict=True):
            end = next((index for index, token in enumerate(row) if token in self.ends), None)
            text = self.tokenizer.decode(row[:end], skip_special_tokens=True).strip()
            ended = end is not None or (one_line and "\n" in text)
            if one_line:  # a plain language model goes on to write the user's next turn
                text = text.partition("\n")[0].strip()
            flaw: Flaw = "empty" if not text else "" if ended else "cut_off"
            yield key, Reply(text, flaw=flaw, revision=self.revision)


class _OwnNoise:
    """The likeliest token after Gumbel noise is a sample. Each prompt has its own noise, so its
    reply doesn't depend on its batch."""

    def __init__(self, config: ExternalConfig, batch: list[tuple[str, list[int]]]) -> None:
        self.temperature = config.temperature or 1.0
        seeds = (derive_seed(config.seed, key, len(ids)) for key, ids in batch)
        self.sources = [torch.Generator().manual_seed(seed) for seed in seeds]

    def __call__(self, _: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        draws = [torch.empty(scores.size(1)).exponential_(generator=g) for g in self.sources]
        return scores / self.temperature - torch.stack(draws).log().to(scores.device)


def _revision(name: str, asked: str) -> str:
    """The commit that was loaded or, for a folder, a hash of its weights and settings."""
    if not Path(name).is_dir():
        found = cached_file(name, "config.json", revision=asked)
        return Path(str(found)).parent.name
    digest = hashlib.sha256()
    for path in sorted(Path(name).iterdir()):
        if path.suffix in (".safetensors", ".bin", ".json", ".jinja"):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return f"sha256:{digest.hexdigest()[:16]}"
