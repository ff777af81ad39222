"""Split headings and ids into their parts by a pattern, such as {item}_{system}."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from evalsite.formats.errors import InputError

PART_ROLES = ("item", "system", "system_a", "system_b", "criterion", "rater", "turn")

_PART = re.compile(r"\{\s*(\w*)\s*(\*?#?|#\*)\}")
_OF_GRIDS = ("{item*} [{system}]", "{item*} - {system}")  # as Google Forms and Qualtrics write rows
_USUAL = (*_OF_GRIDS, *(f"{{item}}{s}{{system}}" for s in "_-.:/ "))


@dataclass(frozen=True)
class Pattern:
    """A text's parts, and the fixed text before, between and after them."""

    text: str  # as the user wrote it
    parts: tuple[str, ...]  # roles; "" is a part to pass over
    fixed: tuple[str, ...]  # one more than there are parts
    starred: int | None  # the index of the part that may hold the text between parts
    is_by_order: bool = False  # whether {item#} says that each repeat of a heading is a new item

    @property
    def roles(self) -> set[str]:
        return set(self.parts) - {""}

    def by_order(self) -> "Pattern":
        """Return the same pattern with {item#} for its item."""
        return parse_pattern(re.sub(r"(\{\s*item\s*\*?)\}", r"\1#}", self.text, flags=re.I))

    def split(self, text: str, place: str) -> dict[str, str] | None:
        """Return a text's parts by role, or None if it doesn't fit. Refuse one that fits twice."""
        if self.starred is not None:
            return self._split_around(text, self.starred)
        one_way = self._split_around(text, 0)
        if one_way != self._split_around(text, len(self.parts) - 1):
            raise InputError(
                f'{place}: "{text[:80]}" fits {self.text} in several ways. Put a star in the part '
                f"that may hold the separator, as in {{{self.parts[-1]}*}}."
            )
        return one_way

    def _split_around(self, text: str, longest: int) -> dict[str, str] | None:
        """Cut the other parts off both ends of a text, and give the `longest` what is left."""
        start, *between, end = self.fixed
        if not (text.startswith(start) and text[len(start) :].endswith(end)):
            return None
        rest = text.removeprefix(start).removesuffix(end)
        before: list[str] = []
        after: list[str] = []
        for separator in between[:longest]:
            part, _, rest = rest.partition(separator)
            before.append(part)
        for separator in reversed(between[longest:]):
            rest, _, part = rest.rpartition(separator)
            after.insert(0, part)
        found = [part.strip() for part in (*before, rest, *after)]
        if not all(found):
            return None
        return {role: part for role, part in zip(self.parts, found, strict=True) if role}


def parse_pattern(text: str) -> Pattern:
    """Parse a pattern, in which each part is a role in braces."""
    pieces = _PART.split(text.strip())
    fixed, marks = pieces[::3], pieces[2::3]
    stars = [mark.strip("#") for mark in marks]
    parts = [part.lower() for part in pieces[1::3]]
    roles = [part for part in parts if part]
    if not roles or not set(roles) <= set(PART_ROLES) or len(set(roles)) < len(roles):
        raise InputError(
            f'A pattern names each part once, in braces, as in {{item}}_{{system}}, not "{text}". '
            f"The parts are: {', '.join(PART_ROLES)}."
        )
    if not all(fixed[1:-1]) or stars.count("*") > 1:
        raise InputError(
            f'The pattern "{text}" needs some text between its parts, and may have only one star.'
        )
    counted = [part for part, mark in zip(parts, marks, strict=True) if "#" in mark]
    if counted not in ([], ["item"]):
        raise InputError(f'In the pattern "{text}", only the item may have a #, as in {{item#}}.')
    starred = stars.index("*") if "*" in stars else None
    return Pattern(text, tuple(parts), tuple(fixed), starred, is_by_order=bool(counted))


def likely_pattern(texts: Collection[str]) -> Pattern | None:
    """Return a pattern under which most of the texts are a few systems on several items.

    It is only ever a suggestion, since the same form could hold criteria, or systems first.
    """
    for usual in _USUAL:
        starred = usual.replace("{item}", "{item*}"), usual.replace("{system}", "{system*}")
        for text in (usual, *starred) if "*" not in usual else (usual,):
            pattern = parse_pattern(text)
            try:
                found = [parts for each in texts if (parts := pattern.split(each, ""))]
            except InputError:
                continue
            items, systems = ({parts[role] for parts in found} for role in ("item", "system"))
            # A repeated grid has the same rows again, but other repeats show nothing.
            count = len(found if usual in _OF_GRIDS else {tuple(each.values()) for each in found})
            is_crossed = len(systems) > 1 and max(len(items), len(systems)) < count
            if is_crossed and 2 * len(found) > len(texts):
                return pattern
    return None
