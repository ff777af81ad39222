"""Join the entries of all files, and what a corpus already has, into items and responses."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import NamedTuple

from evalsite.formats.errors import InputError
from evalsite.formats.garbage import collection_paused
from evalsite.formats.outputs import agreement, fit, responses
from evalsite.formats.outputs.entries import (
    MAX_DOCUMENT_LENGTH,
    MAX_SYSTEMS,
    MAX_TEXT_LENGTH,
    MAX_TURNS,
    Entry,
    Reply,
)
from evalsite.formats.outputs.items import ItemRecord, Items
from evalsite.formats.outputs.metadata import gather_metadata
from evalsite.formats.scratch import Scratch
from evalsite.formats.tables import checked_name
from evalsite.formats.transcripts import USER


@dataclass(frozen=True)
class Target:
    """The corpus that files are imported into. One that is yet to be made has only a name."""

    name: str
    exists: bool = False
    takes_new_items: bool = True
    whole_conversations: bool = False
    holds_prompts: bool = False
    items: Sequence[ItemRecord] = ()  # without their notes and metadata
    systems: Mapping[str, Set[str]] = field(default_factory=dict)  # those that answer each key


class Given(NamedTuple):
    """A response, and the place in the files that gave it."""

    reply: Reply
    place: str


@dataclass
class Gathered:
    """The items and responses that an import will store, and the warnings for its user.

    Items and systems keep the spelling that they first had in the files.
    """

    whole_conversations: bool
    holds_prompts: bool
    systems: list[str] = field(default_factory=list)
    items: dict[str, ItemRecord] = field(default_factory=dict)
    responses: dict[tuple[str, str], Given] = field(default_factory=dict)  # by item and system
    varying: list[str] = field(default_factory=list)  # columns whose value varies within an item
    counts: Counter[str] = field(default_factory=Counter)  # warnings that end in a number
    warnings: list[str] = field(default_factory=list)


@collection_paused()
def gather(entries: Sequence[Entry], target: Target) -> Gathered:
    """Match each entry to an item, and collect the responses. Refuse entries that conflict."""
    asking = [entry for entry in entries if entry.messages or entry.transcript]
    if target.exists:
        gathered = Gathered(target.whole_conversations, target.holds_prompts)
    else:
        gathered = Gathered(
            whole_conversations=any(map(responses.is_whole, entries)),
            holds_prompts=all(entry.is_prompt for entry in asking),
        )
        fit.refuse_prompts_among_dialogues(asking)
    items = Items(target.items, target.holds_prompts)
    pairs = []
    for entry in sorted(entries, key=_precedence):
        _check_sizes(entry)
        if entry.failed and not entry.messages and not items.has(entry.key):
            continue
        item = items.find(entry)
        _check_agreement(item, entry, target, gathered)
        pairs.append((item, entry))
    gathered.items = items.met
    for item, entry in pairs:
        if entry.transcript and not item.messages:  # the user's side, for further systems
            item.messages = tuple(turn for turn in entry.transcript if turn.speaker == USER)
    for item in gathered.items.values():
        if not item.stored:
            _check_new_item(item, target, bool(asking))
    _add_responses(pairs, entries, target, gathered)
    if not all(item.named for item in gathered.items.values()):
        answering = defaultdict(set, {key: set(names) for key, names in target.systems.items()})
        for key, system in gathered.responses:
            answering[key].add(system.casefold())
        agreement.refuse_near_twins(list(items.by_key.values()), answering)
    gathered.varying = gather_metadata((item, entry) for item, entry in pairs if entry.metadata)
    if not gathered.holds_prompts:
        gathered.warnings += fit.prompts_among_dialogues(pairs, target.name)
    if items.any_stored:
        gathered.warnings += fit.files_of_other_items(pairs, target.name)
    return gathered


def _precedence(entry: Entry) -> tuple[bool, bool, bool]:
    """Return the key that sorts entries into the order in which they are matched to items.

    Entries with ids go first, so that those without can be matched to them. Within each group,
    prompts go before responses, and failed requests go last.
    """
    return not entry.key, entry.failed, entry.answers or not entry.messages


def _check_agreement(item: ItemRecord, entry: Entry, target: Target, gathered: Gathered) -> None:
    """Check an entry against its item, and count the prompts that the corpus shows differently."""
    if entry.failed and (item.messages or item.stored):
        return  # a request may fail before its prompt is complete
    agreement.agree_on_note(item, entry)
    if not item.stored:
        agreement.agree_with_files(item, entry)
        return
    agreement.agree_with_corpus(item, entry, target.name, target.holds_prompts)
    if not target.holds_prompts and agreement.was_cut_up(item, entry):
        gathered.counts[
            f'"{target.name}" shows some prompts cut into turns; a new corpus would keep them '
            "whole. Rows with such a prompt"
        ] += 1
    if not target.holds_prompts and agreement.lacks_instruction(item, entry):
        gathered.counts[
            f'"{target.name}" shows some inputs without their instruction; a new corpus would show '
            "both. Rows with such an input"
        ] += 1


def _check_sizes(entry: Entry) -> None:
    lengths = [
        ("note", len(entry.note)),
        ("system message", len(entry.system_message or "")),
        ("reasoning", len(entry.reasoning)),
    ]
    for name, value in entry.metadata.items():
        lengths.append((name, len(value)))
    for role, turns in (("context", entry.messages), ("conversation's turn", entry.transcript)):
        for turn in turns:
            lengths.append((role, len(turn.text)))
    for reply in entry.replies:
        lengths += zip(("response", "reasoning"), reply.lengths(), strict=True)
    for role, length in lengths:
        if length > MAX_TEXT_LENGTH:
            raise InputError(
                f"{entry.place}: the {role} is over {MAX_TEXT_LENGTH:,} characters long."
            )
    if len(entry.document) > MAX_DOCUMENT_LENGTH:
        raise InputError(
            f"{entry.place}: the document is over {MAX_DOCUMENT_LENGTH:,} characters long."
        )
    if entry.scripted and len(entry.messages) > MAX_TURNS:
        raise InputError(f"{entry.place}: a script may have at most {MAX_TURNS} turns.")


def _check_new_item(item: ItemRecord, target: Target, has_prompts: bool) -> None:
    """Refuse an item that the corpus lacks, if it can't be added."""
    if not target.exists and not has_prompts:
        raise InputError(
            f'No corpus is called "{target.name}", and no prompts came with these responses. To '
            'create it, add a "context" column or a "prompt" column, or the file of prompts.'
        )
    unknown = f'{item.place}: "{target.name}" has no test item "{item.key}".'
    if not target.takes_new_items:
        raise InputError(f"{unknown} export_items lists its items.")
    if not item.messages:
        raise InputError(
            f'{unknown} It can\'t be added, because in the files item "{item.key}" has no context '
            "or prompt."
        )


def _add_responses(
    pairs: list[tuple[ItemRecord, Entry]],
    entries: Sequence[Entry],
    target: Target,
    gathered: Gathered,
) -> None:
    """Collect the systems and their responses. Refuse two different ones by a system to an item."""
    spellings: dict[str, str] = {}
    for entry in entries:
        if entry.answers and entry.system.casefold() not in spellings:
            spellings[entry.system.casefold()] = checked_name(entry.system, "system", entry.place)
            if len(spellings) > MAX_SYSTEMS:
                raise InputError(
                    f"{entry.place}: there are over {MAX_SYSTEMS} systems. "
                    "Is that the right column?"
                )
    gathered.systems = list(spellings.values())
    turn_counts = defaultdict(set)
    scratch = Scratch()  # for the responses that are put together here
    for item, entry in pairs:
        responses.check_unit(entry, target.name, gathered.whole_conversations)
        if not entry.answers:
            continue
        system = spellings[entry.system.casefold()]
        reply = responses.response_to(item, entry, gathered.whole_conversations)
        reply.move_to(scratch)
        first = gathered.responses.setdefault((item.key, system), Given(reply, entry.place))
        if first.reply is not reply and first.reply.text != reply.text:
            advice = "" if entry.key else ' If they are two items, add an "item" column.'
            raise InputError(
                f'{entry.place}: a second, different response by {system} to "{item.key}". The '
                f"first is at {first.place}.{advice}"
            )
        if entry.transcript:
            turn_counts[item.key].add(sum(turn.speaker == USER for turn in entry.transcript))
    gathered.counts["Items whose conversations have different numbers of turns"] += sum(
        len(counts) > 1 for counts in turn_counts.values()
    )
    _count_failures(entries, pairs, gathered)


def _count_failures(
    entries: Sequence[Entry], pairs: list[tuple[ItemRecord, Entry]], gathered: Gathered
) -> None:
    """Count each system's failed requests that no other entry has a response for."""
    failures = [entry for entry in entries if entry.failed]
    if not failures:
        return
    keys = {id(entry): item.key for item, entry in pairs if entry.failed}
    for entry in failures:
        if (keys.get(id(entry), ""), entry.system) in gathered.responses:
            continue  # a retry succeeded
        if entry.system:
            gathered.counts[f"Failed requests to {entry.system}, which are missing responses"] += 1
        else:
            gathered.counts["Failed requests, which are missing responses"] += 1
