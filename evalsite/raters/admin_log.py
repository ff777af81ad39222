"""Erase a person from the admin's log, which names every row that staff deleted there."""

from collections.abc import Iterable

from django.contrib.admin.models import LogEntry

from evalsite.corpora.models import Dialogue, Unit
from evalsite.raters.copies.recognising import (
    Conversation,
    Texts,
    WordsByTopic,
    conversations_by_topic,
    messages_in,
)
from evalsite.raters.models import Rater
from evalsite.studies.models import Exchange


def erase_from_admin_log(external_id: str, words: WordsByTopic, raters: list[Rater]) -> None:
    """Keep the log's entries, but not the names that hold the person's id or quote their words.

    The person is these `raters`. Call this when the corpora have lost their conversations, since
    any that stand there are taken for someone else's.
    """
    scripts = {script for own in words.values() for script in own.scripts}
    standing = _standing_scripts(raters) if scripts else set()
    entries = LogEntry.objects.values_list("pk", "content_type__model", "object_repr")
    for pk, model, name in list(entries):
        if model == "response":
            is_theirs = _quotes(name, scripts) and not _quotes(name, standing)
        elif model == "participation":
            is_theirs = name.startswith(f"{external_id} in ")
        else:
            is_theirs = model == "rater" and name == external_id
        if is_theirs:
            LogEntry.objects.filter(pk=pk).update(object_repr="(erased)")


def _standing_scripts(erased: list[Rater]) -> set[Texts]:
    """Return the messages of everyone else's live conversations, and every corpus's scripts."""
    others = Exchange.objects.exclude(assignment__participation__rater__in=erased)
    live = conversations_by_topic(others).values()
    dialogues = Dialogue.objects.filter(corpus__unit=Unit.CONVERSATION)
    scripts = set(map(messages_in, dialogues.values_list("turns", flat=True)))
    return scripts | {each.messages for held in live for each in held}


def _quotes(name: str, scripts: Iterable[Texts]) -> bool:
    """Tell whether a response's name, which is the start of its text, follows one of the scripts.

    The name may have been cut off in the middle of a message.
    """
    messages, replies = Conversation.read(name)
    ending = "\n" if len(replies) >= len(messages) else ""
    quoted = "\n".join(messages) + ending
    return any(messages) and any(("\n".join(each) + "\n").startswith(quoted) for each in scripts)
