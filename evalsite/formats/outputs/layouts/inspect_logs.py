"""Read Inspect's logs, each of which is one JSON object with the run's model and its samples."""

from collections.abc import Iterator
from typing import Any

from evalsite.formats.errors import InputError
from evalsite.formats.outputs.entries import Entry, Reply, metadata_from
from evalsite.formats.outputs.messages import SEVERAL_CHOICES, read_chat
from evalsite.formats.outputs.source import Source
from evalsite.formats.outputs.values import Record, id_at, name_at, object_at, objects_at

NAME = "Inspect"
LATER_EPOCHS = "Samples of later epochs, which are left out"
OUT_OF_TOKENS = ("max_tokens", "model_length")
ATTACHMENT = "attachment://"


def recognise(record: Record) -> bool:
    return isinstance(record.get("eval"), dict) and bool({"samples", "plan"} & record.keys())


def read(record: Record, place: str, source: Source) -> Iterator[Entry]:
    """Yield an entry for each sample, from the first epoch that has it."""
    if not record.get("samples"):
        raise InputError(f"{place}: this Inspect log holds no samples.")
    model = name_at(object_at(record, "eval", place), "model")
    seen = set()
    for sample in sorted(objects_at(record, "samples", place), key=_epoch):
        key = id_at(sample, "id", place)
        if key in seen:
            source.outputs.counts[LATER_EPOCHS] += 1
            continue
        seen.add(key)
        yield _fill_entry(sample, Entry(f"{place}, sample {key}", key, system=model), source)


def _epoch(sample: Record) -> int:
    epoch = sample.get("epoch")
    return epoch if isinstance(epoch, int) else 1


def _fill_entry(sample: Record, entry: Entry, source: Source) -> Entry:
    place = entry.place
    messages = sample.get("messages") or sample.get("input")
    if isinstance(messages, str):
        messages = [{"role": "user", "content": messages}]
    messages = _with_attachments(messages, object_at(sample, "attachments", place))
    chat = read_chat(messages, place, source.outputs)
    output = object_at(sample, "output", place)
    choices = objects_at(output, "choices", place) if output.get("choices") else []
    if len(choices) > 1:
        source.outputs.counts[SEVERAL_CHOICES] += 1
    if source.options.conversations:
        chat.as_conversation(entry)
    else:
        chat.as_last_reply(entry)
    ran_out = bool(choices) and choices[0].get("stop_reason") in OUT_OF_TOKENS
    if ran_out and not chat.turns[-1].text.strip():
        entry.replies = tuple(Reply(each.text, each.reasoning, True) for each in entry.replies)
        entry.unfinished = (*entry.unfinished[:-1], True) if entry.transcript else ()
    if sample.get("error") or output.get("error") or not entry.answers:
        entry.mark_failed()
    metadata = object_at(sample, "metadata", place)
    entry.metadata = metadata_from({"target": sample.get("target")} | metadata)
    return entry


def _with_attachments(value: Any, attachments: Record, depth: int = 0) -> Any:
    """Put back the long texts that a log keeps once, apart from the messages."""
    if isinstance(value, str) and value.startswith(ATTACHMENT):
        return attachments.get(value.removeprefix(ATTACHMENT), value)
    if depth < 4 and isinstance(value, list):  # as deep as the text of a message's part lies
        return [_with_attachments(entry, attachments, depth + 1) for entry in value]
    if depth < 4 and isinstance(value, dict):
        return {
            key: _with_attachments(entry, attachments, depth + 1) for key, entry in value.items()
        }
    return value
