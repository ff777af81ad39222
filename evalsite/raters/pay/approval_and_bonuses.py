"""Decide whose work is approved for payment, and work out their bonuses.

Being left out of the results doesn't by itself decide whether a rater is paid. The reward itself is
worked out in `reward_and_cost.py`.
"""

from decimal import ROUND_HALF_UP, Decimal
from statistics import fmean, pstdev
from typing import NamedTuple

from django.db.models import F

from evalsite.raters import prolific
from evalsite.raters.pay.reward_and_cost import (
    estimate,
    fixed_screen_out_reward,
    reward_of,
    screen_out_reward,
)
from evalsite.raters.prolific.confirming import is_unconfirmed
from evalsite.studies.models import Participation, Study

Payment, Reason, Review = Participation.Payment, Participation.Reason, Participation.Review


class Decision(NamedTuple):
    approved: bool
    why: str  # as staff are shown it


def payment_of(rater: Participation) -> Decision:
    """Decide whether a rater's work is approved for payment.

    A completion code promises pay. Of the rules that come before it here, each is the researcher's
    own decision, or is about a submission that Prolific can't pay.
    """
    if rater.is_erased:
        return Decision(False, "erased")
    if rater.submission_status in prolific.PAID:
        return Decision(True, "paid")
    if rater.payment:
        return Decision(rater.payment == Payment.APPROVE, "your decision")
    if rater.rater.blocked:
        return Decision(False, "blocked: review")
    if rater.submission_status in (prolific.RETURNED, prolific.REJECTED, prolific.SCREENED_OUT):
        return Decision(False, rater.submission_status.lower())
    if rater.reason == Reason.UNKNOWN:
        return Decision(False, "unknown to Prolific")
    if is_unconfirmed(rater):
        return Decision(False, "not confirmed by Prolific")
    # Instruction checks are the only checks here that Prolific accepts as a ground for rejection.
    # The payment is only held, since rejecting it is still the researcher's decision.
    if rater.review == Review.INSTRUCTIONS and rater.reason == Reason.INSTRUCTIONS:
        return Decision(False, "failed instruction checks: review")
    if rater.review == Review.LATE:
        return Decision(False, "came back after closing: review")
    if rater.code and rater.failed_rules:
        return Decision(True, "stopped by the checks")
    if rater.code:
        return Decision(True, "finished" if rater.finished_at else "cut short")
    return Decision(False, "not eligible" if rater.is_turned_away else "not finished")


def amount_due(rater: Participation) -> float:
    """Return what a rater is owed or has been paid, without any bonus or fee."""
    if rater.submission_status == prolific.APPROVED:
        return estimate(rater.study).reward  # Prolific pays all of it, however little was done
    if rater.submission_status == prolific.SCREENED_OUT:
        return fixed_screen_out_reward(rater.study)
    if payment_of(rater).approved:
        return reward_of(rater)
    is_held = rater.is_erased or rater.payment or rater.rater.blocked
    is_unknown = rater.reason == Reason.UNKNOWN or is_unconfirmed(rater)
    if rater.is_turned_away and not (is_held or is_unknown):
        return screen_out_reward(rater.study, rater.stage)
    return 0


def is_screen_out_to_pay(rater: Participation) -> bool:
    """Tell whether a rater is owed pay for being turned away, which Prolific hasn't given them."""
    is_unpaid = rater.submission_status != prolific.SCREENED_OUT
    return is_unpaid and not payment_of(rater).approved and bool(amount_due(rater))


def screen_outs_to_pay(study: Study) -> list[tuple[str, Decimal]]:
    """Return the id and the pay of each rater who was turned away, unless Prolific paid them."""
    people = study.participations.select_related("rater").order_by("pk")
    return [
        (person.rater.external_id, Decimal(f"{amount_due(person):.2f}"))
        for person in filter(is_screen_out_to_pay, people)
    ]


def decide_payment(rater: Participation, decision: str) -> None:
    """Record the researcher's own decision, which overrides the rules unless the rater is paid."""
    Participation.objects.filter(pk=rater.pk).update(payment=decision)


def very_fast_raters(study: Study) -> set[int]:
    """Return the primary keys of the finished raters who were exceptionally fast.

    Their time for a page is more than three standard deviations below the mean, which is the point
    from which Prolific lets speed count against a rater.
    """
    finished = study.participations.exclude(finished_at=None).filter(tasks_done__gt=0)
    pace = F("seconds_worked") / (F("tasks_done") + F("checks_done"))
    paces = dict(finished.annotate(pace=pace).values_list("pk", "pace"))
    if not paces:
        return set()
    limit = fmean(paces.values()) - 3 * pstdev(paces.values())
    return {pk for pk, seconds in paces.items() if seconds < limit}


def to_approve(study: Study) -> list[Participation]:
    """Return the raters whose payment is approved or made."""
    people = study.participations.select_related("rater").order_by("pk")
    return [person for person in people if payment_of(person).approved]


def bonuses(study: Study, each: Decimal, per_task: Decimal) -> list[tuple[str, Decimal]]:
    """Return the id and the bonus of each approved rater whose bonus isn't zero.

    A bonus is `each`, plus `per_task` for every task and check done, rounded to a hundredth.
    """
    due = []
    for person in to_approve(study):
        exact = each + per_task * (person.tasks_done + person.checks_done)
        if amount := exact.quantize(Decimal("0.01"), ROUND_HALF_UP):
            due.append((person.rater.external_id, amount))
    return due
