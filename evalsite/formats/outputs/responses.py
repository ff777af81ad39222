"""Make the response that is stored from an entry: a reply, or a whole conversation."""

from evalsite.formats.corpora.records import Turn
from evalsite.formats.errors import InputError
from evalsite.formats.outputs.entries import Entry, Reply, join_reasoning
from evalsite.formats.outputs.items import ItemRecord
from evalsite.formats.transcripts import SYSTEM, USER, format_transcript, is_transcript


def is_whole(entry: Entry) -> bool:
    """Tell whether an entry can only belong to a corpus of whole conversations."""
    if entry.transcript or not entry.scripted:
        return bool(entry.transcript)
    is_script = any(turn.speaker == USER for turn in entry.messages)
    return is_script or len(entry.messages) > 1 or len(entry.replies) > 1


def check_unit(entry: Entry, corpus: str, whole_conversations: bool) -> None:
    """Refuse a conversation for a corpus of replies, and a reply for a corpus of conversations."""
    if not whole_conversations and is_whole(entry):
        advice = " Or keep only the first turn, with --turns 1." if entry.scripted else ""
        raise InputError(
            f'{entry.place}: a response in "{corpus}" is a reply, and in this file a '
            f"conversation. Import into a new corpus.{advice}"
        )
    if not whole_conversations or entry.scripted or entry.transcript:
        return
    if entry.replies:
        fits = is_transcript(entry.replies[0].text)  # as export_outputs writes one
    else:
        fits = all(turn.speaker.lower() == "user" for turn in entry.messages)
    if not fits:
        raise InputError(
            f'{entry.place}: a response in "{corpus}" is a conversation, and in this file a reply. '
            "Import into a new corpus."
        )


def response_to(item: ItemRecord, entry: Entry, whole_conversations: bool) -> Reply:
    """Return the response to store for an entry.

    In a corpus of whole conversations, the replies to a script are woven between the item's
    messages to make a transcript.
    """
    if entry.transcript:
        return Reply(format_transcript(tuple(entry.transcript)), entry.reasoning)
    if not whole_conversations or not entry.scripted:
        reply = entry.replies[0]
        if entry.reasoning:
            return Reply(reply.text, join_reasoning(str(entry.reasoning), reply.reasoning))
        return reply
    asked, answered = len(item.messages), len(entry.replies)
    if asked != answered:
        raise InputError(
            f'{entry.place}: {entry.system} answers {answered} of the turns of item "{item.key}", '
            f"which has {asked}, and conversations of different lengths can't be compared. To rate "
            f"only the turns that all answer, import all the files into a new corpus with "
            f"--turns {min(asked, answered)}."
        )
    turns = []
    for message, reply in zip(item.messages, entry.replies, strict=True):
        turns += [Turn(USER, message.text), Turn(SYSTEM, reply.text)]
    reasoning = join_reasoning(*(reply.reasoning for reply in entry.replies))
    return Reply(format_transcript(turns), reasoning)
