"""`<split>.src` and `<split>.tgt`: each line of the second answers that line of the first."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from generation.corpora.layout import split_of
from generation.corpora.records import Dialogue, Reading, Turn
from generation.errors import InputError
from generation.files import Source, read_lines, storable


def recognise(file: Source) -> bool:
    return file.name.lower().endswith((".src", ".tgt"))


def read(files: Sequence[Source], reading: Reading) -> Iterator[Dialogue]:
    by_name = {str(file).lower(): file for file in files}
    for stem in dict.fromkeys(name[:-4] for name in by_name):
        if f"{stem}.src" not in by_name or f"{stem}.tgt" not in by_name:
            lone = by_name.get(f"{stem}.src") or by_name[f"{stem}.tgt"]
            raise InputError(f"{lone}: needs both its .src and its .tgt. Import their folder.")
        yield from _pairs(by_name[f"{stem}.src"], by_name[f"{stem}.tgt"], reading)


def _pairs(sources: Source, targets: Source, reading: Reading) -> Iterator[Dialogue]:
    sides = (read_lines(file, reading.encoding, keep_blank=True) for file in (sources, targets))
    split = split_of(sources)
    for number, (source, target) in enumerate(zip_longest(*sides), 1):
        texts = [storable(side[1]).strip() if side else "" for side in (source, target)]
        if all(texts):
            turns = tuple(Turn("", text) for text in texts)
            yield Dialogue(f"{sources.name[:-4]}-{number}", turns, split=split, replies="last")
        elif any(texts) and not (source and target):
            raise InputError(f"{sources} and {targets.name} differ in length, from line {number}.")
        elif any(texts):
            reading.dropped["pairs with an empty side"] += 1
