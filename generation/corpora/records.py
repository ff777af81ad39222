from dataclasses import dataclass
from typing import Any, Literal

Split = Literal["train", "valid", "test"]
SPLITS: tuple[Split, ...] = ("train", "valid", "test")


@dataclass(frozen=True, slots=True)
class Turn:
    speaker: str
    text: str
    anchor: str = ""  # the heading of the document section in view when this was written

    def as_json(self) -> dict[str, str]:
        anchor = {"anchor": self.anchor} if self.anchor else {}
        return {"speaker": self.speaker, "text": self.text, **anchor}


@dataclass(frozen=True, slots=True)
class Prompt:
    """All that a system may see when it writes one reply."""

    id: str
    history: tuple[str, ...]
    document: str = ""
    anchor: str = ""


@dataclass(frozen=True, slots=True)
class Dialogue:
    id: str
    turns: tuple[Turn, ...]
    document: str = ""
    split: Split | None = None

    def reply_positions(self) -> list[int]:
        """The turns that systems learn from and are tested on.

        A speaker's follow-up to their own message answers nobody, and in a chat log only the
        assistant's side is a system's to write.
        """
        speakers = [turn.speaker.lower() for turn in self.turns]
        later = range(1, len(speakers))
        if not any(speakers):
            return list(later)
        changes = [i for i in later if speakers[i] != speakers[i - 1]]
        if "assistant" in speakers:
            return [i for i in changes if speakers[i] == "assistant"]
        return changes

    def prompt(self, position: int, prompt_id: str) -> Prompt:
        history = tuple(turn.text for turn in self.turns[:position])
        anchor = self.turns[position].anchor if position < len(self.turns) else ""
        return Prompt(prompt_id, history, self.document, anchor)

    def as_json(self) -> dict[str, Any]:
        optional = {"split": self.split, "document": self.document}
        return {
            "id": self.id,
            **{key: value for key, value in optional.items() if value},
            "turns": [turn.as_json() for turn in self.turns],
        }
