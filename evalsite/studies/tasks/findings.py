"""Read all of a study's responses once, and note anything that would spoil its tasks."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from evalsite.corpora.models import Unit
from evalsite.corpora.store import BATCH_SIZE
from evalsite.formats.transcripts import USER, parse_transcript, system_turns
from evalsite.studies.models import Study
from evalsite.studies.tasks.blinding.evening import look_identical
from evalsite.studies.tasks.blinding.self_naming import SelfNaming
from evalsite.studies.tasks.excerpts import excerpt_around
from evalsite.systems.models import HUMAN

STUDIES_REMEMBERED = 8
TASKS_AT_ONCE = 500


class SelfNamingReply(NamedTuple):
    """A reply that names its own model or maker. `item` is the item's key."""

    item: str
    system: str
    excerpt: str


@dataclass
class Findings:
    """What was found in a study's responses that a researcher should be warned of."""

    self_naming: list[SelfNamingReply] = field(default_factory=list)
    # These are the ids of the tasks whose two responses are stored differently, but look the same.
    lookalikes: list[int] = field(default_factory=list)
    # These count, by system, the responses with a capital letter and those all in lower case.
    with_capitals: Counter[str] = field(default_factory=Counter)
    in_lower_case: Counter[str] = field(default_factory=Counter)


_by_revision: dict[str, Findings] = {}


def findings_of(study: Study) -> Findings:
    """Return a study's findings, reading its tasks unless they have been read already.

    Every step of the set-up asks. A draft's tasks change only when they are made afresh, and a
    launched study's only when it is saved.
    """
    is_draft = study.state == Study.State.DRAFT
    revision = study.made_from.get("build", study.revision) if is_draft else study.revision
    findings = _by_revision.get(revision)
    if findings is None:
        findings = _read_tasks(study)
        if len(_by_revision) >= STUDIES_REMEMBERED:
            _by_revision.clear()
        _by_revision[revision] = findings
    return findings


def _read_tasks(study: Study) -> Findings:
    findings = Findings()
    searchers = {name: SelfNaming(name) for name in study.system_names if name != HUMAN}
    # A system's response to an item is in several tasks if the system is in several pairs.
    items_read: defaultdict[str, set[str]] = defaultdict(set)
    mentions = []  # replies that hold their system's name, perhaps only because the item does
    rows = study.tasks.order_by("pk").values_list(
        "pk", "item__key", "system_a", "response_a", "system_b", "response_b"
    )
    for task, item, system_a, text_a, system_b, text_b in rows.iterator(TASKS_AT_ONCE):
        is_pair = text_a is not None and text_b is not None
        if is_pair and text_a != text_b and look_identical(study, text_a or "", text_b or ""):
            findings.lookalikes.append(task)
        for system, text in ((system_a, text_a), (system_b, text_b)):
            if not text or item in items_read[system]:
                continue
            items_read[system].add(item)
            said = text if study.unit == Unit.REPLY else "\n".join(system_turns(text))
            if said.islower():
                findings.in_lower_case[system] += 1
            elif said != said.lower():
                findings.with_capitals[system] += 1
            if system not in searchers:
                continue
            if span := searchers[system].introduction(said):
                reply = SelfNamingReply(item, system, excerpt_around(said, *span))
                findings.self_naming.append(reply)
            elif (span := searchers[system].exact_name(said)) and not _user_says(system, text):
                mentions.append(SelfNamingReply(item, system, excerpt_around(said, *span)))
    findings.self_naming += _unprompted(study, mentions)
    return findings


def _user_says(name: str, transcript: str) -> bool:
    turns = parse_transcript(transcript)
    return any(turn.speaker == USER and name.lower() in turn.text.lower() for turn in turns)


def _unprompted(study: Study, mentions: list[SelfNamingReply]) -> list[SelfNamingReply]:
    """Keep the mentions of a system's name that the item itself didn't bring up."""
    unprompted = []
    for start in range(0, len(mentions), BATCH_SIZE):
        batch = mentions[start : start + BATCH_SIZE]
        items = study.shown_items.filter(key__in={mention.item for mention in batch})
        asked = {}
        for key, snippet, turns in items.values_list("key", "snippet", "turns"):
            asked[key] = " ".join([snippet, *(turn["text"] for turn in turns)]).lower()
        unprompted += [m for m in batch if m.system.lower() not in asked[m.item]]
    return unprompted
