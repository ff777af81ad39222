"""Look at a study that stops early, and stop collecting the comparisons that need no more.

To stop a pair is to mark its unfilled slots as withheld and filled, so nothing else on a rater's
path needs to know of it. What is stopped follows from the judgments alone. If an exclusion or a
correction unsettles a comparison, the next look gives its slots back.

Call each function but `look_after_change` outside any transaction, since a look takes as long as
many judgments.
"""

import logging
from functools import partial
from typing import TypedDict

from django.db import transaction
from django.db.models import QuerySet, Value
from django.db.models.functions import Concat

from evalsite import sql
from evalsite.rating.standings import standings_of
from evalsite.rating.stored_judgments import Judged, read_judgments
from evalsite.stats.winners import settling
from evalsite.stats.winners.settling import Pair, Standing, State
from evalsite.studies.lifecycle import presence
from evalsite.studies.lifecycle.collecting import is_collecting, is_full, note_if_full
from evalsite.studies.models import NEVER_LEASED, Look, Participation, Slot, Study

MOST_ROUNDS = 4  # of looking again, because the judgments changed while pairs were being stopped

logger = logging.getLogger(__name__)


class StoredStanding(TypedDict):
    criterion: str
    system_a: str
    system_b: str
    state: State
    winner: str | None
    difference: float
    ci: list[float] | None
    p_adjusted: float | None
    collected: float


def look_if_due(rater: Participation) -> bool:
    """Look if the rater's answer has made it time to. Tell whether any slot changed hands."""
    study, filled_slot = rater.study, rater.slot_just_filled
    if not study.stop_early or not filled_slot or filled_slot < rater.next_look_slot:
        return False
    # Of several raters who find a look due, only the one who moves the mark takes it.
    moved = sql.execute(
        "UPDATE studies_study SET next_look_slot = %s WHERE id = %s AND next_look_slot <= %s",
        _next_mark(study, filled_slot),
        study.pk,
        filled_slot,
    )
    return bool(moved) and look(study)


def look_after_change(study: Study, by_staff: bool = False) -> None:
    """Have a study that has stopped looked at again, once the caller's transaction is committed.

    Call this before changing which judgments count. A study that is collecting has a look coming,
    so it gets another only after a change `by_staff`, who expect to see the effect.
    """
    if study.stop_early and (by_staff or not is_collecting(study)):
        transaction.on_commit(partial(look, study))


def look(study: Study) -> bool:
    """Stop the pairs that need no more judgments and resume the rest. Tell whether any changed."""
    has_changed, judged = False, None
    for _ in range(MOST_ROUNDS):
        looked_at, judged = judged, read_judgments(study, is_full(study))
        if judged == looked_at:
            break
        standings = standings_of(study, judged)
        stopped = settling.pairs_to_stop(standings, [(a, b) for a, b in study.pairs])
        if not _apply(study, stopped, standings, judged):
            break
        has_changed = True
    if has_changed:
        Study.objects.filter(pk=study.pk).update(next_look_slot=_next_mark(study))
        if is_full(study):
            _let_raters_go(study)
    return has_changed


def judgments_saved(study: Study) -> int:
    """Count the planned judgments that aren't being collected, because their pair was stopped."""
    return study.slots.filter(withheld=True).count() if study.stop_early else 0


def stopping_notes(study: Study) -> list[str]:
    """Tell a reader of the results that the study stops early, and by what rule."""
    if not study.stop_early:
        return []
    note = (
        "By a rule fixed at launch, a comparison was collected only until it had a winner or, from "
        f"half-way on, less than a {settling.HOPELESS:.1%} chance of one."
    )
    if saved := judgments_saved(study):
        note += f" That left out {saved:,} of the {study.judgments_wanted:,} judgments planned."
    return [note]


@transaction.atomic
def _apply(study: Study, stopped: list[Pair], standings: list[Standing], judged: Judged) -> bool:
    """Record a look, and withhold just the `stopped` pairs' slots. Tell whether any changed."""
    record, _ = Look.objects.select_for_update().get_or_create(study=study)
    resumed = [(a, b) for a, b in record.stopped if (a, b) not in stopped]
    state = sql.first_row("SELECT state FROM studies_study WHERE id = %s", study.pk)
    is_closed = state == (Study.State.CLOSED,)
    record.stopped = record.stopped if is_closed else stopped
    record.judgments = len(judged.counted)
    record.standings = list(map(as_stored, standings))
    record.save()
    if is_closed:
        return False

    changed = 0
    if resumed:
        note_if_full(study)
        changed += (
            _slots_of(study, resumed).filter(withheld=True).update(withheld=False, filled=False)
        )
    if _has_unfilled_slots(study, stopped):
        # A slot that a rater has locked is passed over, since they may be waiting for another.
        unfilled = _slots_of(study, stopped).filter(filled=False)
        unlocked = unfilled.select_for_update(skip_locked=True, of=["self"]).values("pk")
        changed += Slot.objects.filter(pk__in=unlocked).update(
            withheld=True, filled=True, holder=None, leased_until=NEVER_LEASED
        )
    if changed:
        logger.info("%s: %d of its %d pairs are stopped", study, len(stopped), len(study.pairs))
    return bool(changed)


def _has_unfilled_slots(study: Study, pairs: list[Pair]) -> bool:
    """Tell whether any of these pairs wants a judgment. At most looks none does."""
    if not pairs:
        return False
    wanting = sql.all_rows(
        """SELECT DISTINCT task.system_a, task.system_b
        FROM studies_slot slot JOIN studies_task task ON task.id = slot.task_id
        WHERE slot.study_id = %s AND NOT slot.filled""",
        study.pk,
    )
    return not set(wanting).isdisjoint(pairs)


def _slots_of(study: Study, pairs: list[Pair]) -> QuerySet[Slot]:
    # Names are joined in the query, since a condition for each of many pairs would nest too deep.
    names = Concat("task__system_a", Value("\n"), "task__system_b")
    return study.slots.alias(pair=names).filter(pair__in=["\n".join(pair) for pair in pairs])


def as_stored(standing: Standing) -> StoredStanding:
    entry = standing.comparison
    return {
        "criterion": entry.criterion,
        "system_a": entry.system_a,
        "system_b": entry.system_b,
        "state": standing.state,
        "winner": entry.winner,
        "difference": entry.difference,
        "ci": list(entry.ci) if entry.ci else None,
        "p_adjusted": entry.p_adjusted,
        "collected": entry.collected,
    }


def _next_mark(study: Study, filled_slot: int = 0) -> int:
    """Return the slot that brings on the next look.

    If fewer slots are left than lie between two looks, it is the last one, so the end is looked at.
    """
    stopped = Look.objects.filter(study=study).values_list("stopped", flat=True).first() or []
    open_pairs = len(study.pairs) - len(stopped)
    gap = settling.judgments_between_looks(study.judgments_wanted // len(study.pairs) * open_pairs)
    unfilled = """SELECT id FROM studies_slot WHERE study_id = %s AND NOT filled AND id > %s
        ORDER BY position LIMIT %s"""
    # Raters pass over the items that they have seen, so count on from where this one has got to.
    coming = sql.all_rows(unfilled, study.pk, filled_slot, gap)
    coming = coming or sql.all_rows(unfilled, study.pk, 0, gap)
    return max((slot for (slot,) in coming), default=0)


@transaction.atomic
def _let_raters_go(study: Study) -> None:
    """Give their codes to the raters whom the stop cuts short, even if they never look again."""
    current = Study.objects.select_for_update(no_key=True).get(pk=study.pk)
    presence.free_idle_shares(current)
    presence.settle_holders(current)
    logger.info("%s has stopped early", study)
