"""Where each comparison of a study that stops early stands, and what that has saved."""

from dataclasses import dataclass
from operator import itemgetter

from evalsite.analysis.keeping.work import are_small
from evalsite.raters.pay.reward_and_cost import estimate
from evalsite.rating.standings import standings_of
from evalsite.rating.stopping import StoredStanding, as_stored, judgments_saved
from evalsite.rating.stored_judgments import read_judgments
from evalsite.stats.winners.sentences import format_p, format_share_collected
from evalsite.stats.winners.settling import pairs_to_stop
from evalsite.studies.lifecycle.collecting import is_full
from evalsite.studies.models import Look, Study

MOST_SHOWN = 200


@dataclass(frozen=True)
class StandingRow:
    criterion: str
    system_a: str
    system_b: str
    difference: float
    ci: list[float] | None
    p_adjusted: str
    collected: float
    percentage: str
    words: str
    has_winner: bool


@dataclass(frozen=True)
class Standings:
    rows: list[StandingRow]
    not_shown: int
    judgments_at_look: int | None  # how many counted then, if the rows are those of the last look
    judgments_saved: int
    money_saved: float


def describe_standings(study: Study) -> Standings | None:
    """Say where a study's comparisons stand, or return None if it doesn't stop early."""
    if not study.stop_early:
        return None
    look = Look.objects.filter(study=study).first() or Look()
    saved = judgments_saved(study)
    # Those who are cut short are paid too, so only the raters who need never come are counted.
    plan = estimate(study)
    money = plan.cost / plan.raters * (saved // max(study.tasks_each, 1)) if saved else 0.0
    is_closed = study.state == Study.State.CLOSED
    standings, to_stop, judgments_at_look = look.standings, look.stopped, None
    if not are_small([study]):  # An open dashboard asks every few seconds.
        judgments_at_look = look.judgments
    else:
        present = standings_of(study, read_judgments(study, is_full(study)))
        standings = list(map(as_stored, present))
        to_stop = list(map(list, pairs_to_stop(present, [(a, b) for a, b in study.pairs])))
    by_pair = sorted(standings, key=itemgetter("system_a", "system_b"))
    rows = [
        _row(each, _is_among(each, look.stopped), _is_among(each, to_stop), is_closed)
        for each in by_pair[:MOST_SHOWN]
    ]
    return Standings(rows, len(standings) - len(rows), judgments_at_look, saved, money)


def _is_among(standing: StoredStanding, pairs: list[list[str]]) -> bool:
    a, b = standing["system_a"], standing["system_b"]
    return [a, b] in pairs or ([a, ""] in pairs and [b, ""] in pairs)


def _row(
    standing: StoredStanding, is_stopped: bool, would_stop: bool, is_closed: bool
) -> StandingRow:
    a, b, winner = standing["system_a"], standing["system_b"], standing["winner"]
    p_adjusted = standing["p_adjusted"]
    if standing["state"] == "complete":
        words = f"Complete: {winner} wins" if winner else "Complete, with no winner"
    elif standing["state"] == "open":
        words = "Not settled, and the study is closed" if is_closed else "Collecting"
        if is_stopped and not is_closed:
            words = "No longer settled. It is collected again if that holds at the next look"
    else:
        words = f"Settled: {winner} wins" if winner else "Dropped: a winner is unlikely"
        if not is_stopped and not is_closed:
            words += (
                ". It stops if that holds at the next look"
                if would_stop
                else ". It is still collected for the sake of other comparisons"
            )
    return StandingRow(
        criterion=standing["criterion"],
        system_a=a,
        system_b=b,
        difference=standing["difference"],
        ci=standing["ci"],
        p_adjusted="n/a" if p_adjusted is None else format_p(p_adjusted),
        collected=standing["collected"],
        percentage=format_share_collected(standing["collected"]),
        words=words,
        has_winner=bool(winner) and standing["state"] != "open",
    )
