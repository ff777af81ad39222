"""Turn what a reader found into train, valid and test sets that share no dialogue."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from generation.corpora.records import SPLITS, Dialogue, Split
from generation.errors import InputError
from generation.seeds import derive_seed

HELD_OUT_SHARE = 0.1
MIN_DOCUMENTS_TO_SPLIT_BY = 20


@dataclass
class PreparedCorpus:
    dialogues: list[Dialogue] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)  # reason -> how many
    split_by: str = "the corpus's own splits"


def prepare(found: Iterable[Dialogue], seed: int = 0) -> PreparedCorpus:
    corpus = PreparedCorpus()
    usable = []
    for dialogue in found:
        turns = tuple(turn for turn in dialogue.turns if turn.text)
        corpus.dropped["empty turns"] += len(dialogue.turns) - len(turns)
        usable.append(replace(dialogue, turns=turns))

    unsplit = [dialogue for dialogue in usable if dialogue.split is None]
    if 0 < len(unsplit) < len(usable):
        raise InputError(
            f'{len(unsplit):,} dialogues have no split (the first is "{unsplit[0].id}") while '
            "the others do. Give a split to all of them or to none."
        )
    for dialogue in _without_repeats(usable, corpus.dropped):
        if dialogue.reply_positions():
            corpus.dialogues.append(dialogue)
        else:
            corpus.dropped["dialogues in which nobody replies"] += 1
    corpus.dropped = +corpus.dropped
    if not corpus.dialogues:
        raise InputError("The corpus has no dialogue in which one speaker answers another.")
    if unsplit:
        _assign_splits(corpus, seed)
    return corpus


def _without_repeats(dialogues: list[Dialogue], dropped: Counter[str]) -> list[Dialogue]:
    """A dialogue stays only in the earliest of train, valid and test that has a copy of it."""
    first_split: dict[int, Split | None] = {}
    kept: dict[str, Dialogue] = {}
    for dialogue in sorted(dialogues, key=lambda d: (None, *SPLITS).index(d.split)):
        copy_in = first_split.setdefault(_content(dialogue), dialogue.split)
        namesake = kept.get(dialogue.id)
        if namesake and namesake.split != dialogue.split:
            if _same_opening(namesake, dialogue):
                copy_in = namesake.split
            # Many corpora number each split from 1.
            dialogue = replace(dialogue, id=f"{dialogue.split}/{dialogue.id}")
            namesake = kept.get(dialogue.id)

        if copy_in != dialogue.split:
            dropped[f"{dialogue.split} dialogues that are also in an earlier split"] += 1
        elif namesake is None:
            kept[dialogue.id] = dialogue
        elif _content(namesake) == _content(dialogue):
            dropped["dialogues listed twice"] += 1
        else:
            raise InputError(f'Two different dialogues have the id "{dialogue.id}".')
    return list(kept.values())


def _content(dialogue: Dialogue) -> int:
    """The same for copies, whatever their ids, letter case and spacing."""
    texts = [*(turn.text for turn in dialogue.turns), dialogue.document]
    return derive_seed(*(" ".join(text.lower().split()) for text in texts))


def _same_opening(first: Dialogue, second: Dialogue) -> bool:
    """Whether one is the other cut short."""
    return all(a.text == b.text for a, b in zip(first.turns, second.turns, strict=False))


def _assign_splits(corpus: PreparedCorpus, seed: int) -> None:
    documents = {dialogue.document for dialogue in corpus.dialogues} - {""}
    by_document = len(documents) >= MIN_DOCUMENTS_TO_SPLIT_BY

    def group(dialogue: Dialogue) -> int:
        document = " ".join(dialogue.document.lower().split()) if by_document else ""
        return derive_seed(seed, document or _content(dialogue))

    memberships = [group(dialogue) for dialogue in corpus.dialogues]
    groups = sorted(set(memberships))
    size = max(1, round(HELD_OUT_SHARE * len(groups)))
    held_out: dict[int, Split] = dict.fromkeys(groups[:size], "test")
    if len(groups) > 2:
        held_out.update(dict.fromkeys(groups[size : 2 * size], "valid"))
    corpus.dialogues = [
        replace(dialogue, split=held_out.get(membership, "train"))
        for dialogue, membership in zip(corpus.dialogues, memberships, strict=True)
    ]
    corpus.split_by = f"{'document' if by_document else 'dialogue'}, 80/10/10, seed {seed}"
