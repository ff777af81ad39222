"""Decide, from a study's texts, whether they are rendered and which page shows them."""

from collections.abc import Iterator
from dataclasses import dataclass

from evalsite.corpora.models import Unit
from evalsite.formats.markdown import has_markdown
from evalsite.formats.transcripts import parse_transcript
from evalsite.studies.models import Study
from evalsite.studies.tasks.context import Material
from evalsite.systems.models import System

# A reply beyond either size doesn't fit beside the questions on the page for short replies.
LONG_CHARACTERS, LONG_LINES = 500, 4
LONG_TURNS = 4  # messages of a prompt
# The page for long texts is used once this share of the items has one.
LONG_SHARE = 0.1


@dataclass
class Appearance:
    """Takes note of a study's items as they are chosen, and then says how to show them."""

    study: Study
    _items: int = 0
    _long_items: int = 0
    _has_markdown: bool = False

    def note(self, material: Material) -> None:
        self._items += 1
        self._long_items += _has_much_to_read(self.study, material)
        if self.study.markdown == Study.Markdown.AUTO and not self._has_markdown:
            self._has_markdown = any(map(has_markdown, _texts(self.study, material)))

    def should_render(self) -> bool:
        """Tell whether to show the study's texts as formatted Markdown."""
        study = self.study
        if study.markdown != Study.Markdown.AUTO:
            return study.markdown == Study.Markdown.ALWAYS
        if study.live_turns:  # there are no replies yet, and language models write Markdown
            return any(each["kind"] == System.Kind.EXTERNAL for each in study.provenance.values())
        return self._has_markdown

    def has_long_texts(self) -> bool:
        """Tell whether the study needs the page that is made for long texts."""
        if self.study.live_turns:
            return False
        return self._long_items > 0 and self._long_items >= LONG_SHARE * self._items


def _has_much_to_read(study: Study, material: Material) -> bool:
    """Tell whether an item has a long text, or a prompt of many messages.

    A prompt's opening says what the task is, and the page for short replies would scroll it out of
    view.
    """
    if study.on_prompts and study.unit == Unit.REPLY and len(material.context.turns) > LONG_TURNS:
        return True
    return any(map(is_long, _texts(study, material)))


def is_long(text: str) -> bool:
    return len(text) > LONG_CHARACTERS or text.count("\n") >= LONG_LINES


def _texts(study: Study, material: Material) -> Iterator[str]:
    """Yield the item's replies and, if it is a prompt, its document and messages."""
    if study.on_prompts:
        yield material.context.snippet
        yield from (turn["text"] for turn in material.context.turns)
    for response in material.responses.values():
        if study.unit == Unit.REPLY:
            yield response
        else:
            yield from (turn.text for turn in parse_transcript(response))
