"""Make entries small, since an import holds all of them until the last has been checked."""

from sys import intern

from evalsite.formats.corpora.records import Turn
from evalsite.formats.outputs.entries import LONGEST_IN_MEMORY, Entry, KeptTurns
from evalsite.formats.scratch import Scratch


class Packer:
    """Moves what systems wrote to a scratch file, and shares what an item's entries repeat."""

    def __init__(self) -> None:
        self._scratch = Scratch()
        self._messages: dict[tuple[Turn, ...], tuple[Turn, ...]] = {}
        self._metadata: dict[tuple[tuple[str, str], ...], dict[str, str]] = {}

    def pack(self, entry: Entry) -> None:
        """Change where an entry's texts are held, and nothing else about it."""
        for reply in entry.replies:
            reply.move_to(self._scratch)
        if entry.transcript and isinstance(entry.transcript, tuple):
            entry.transcript = KeptTurns(entry.transcript, self._scratch)
        if isinstance(entry.reasoning, str) and len(entry.reasoning) > LONGEST_IN_MEMORY:
            entry.reasoning = self._scratch.keep(entry.reasoning)
        entry.key, entry.system = intern(entry.key), intern(entry.system)
        entry.context_cell = intern(entry.context_cell)
        entry.former_cell = intern(entry.former_cell)
        entry.document, entry.note = intern(entry.document), intern(entry.note)
        entry.system_message = entry.system_message and intern(entry.system_message)
        entry.messages = self._messages.setdefault(entry.messages, entry.messages)
        metadata = tuple(entry.metadata.items())
        entry.metadata = self._metadata.setdefault(metadata, dict(metadata))
