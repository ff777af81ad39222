"""Simulated raters of four kinds, who work through the site's own rules but not its pages."""

import random
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from evalsite.rating.shown_checks import ShownCheck
    from evalsite.studies.models import Participation, Study

Kind = Literal["honest", "random", "always the same", "obedient guesser"]

# An honest rater misreads an instruction now and then, and often disagrees on a control item.
SLIPS = {"instruction": 0.05, "control": 0.25}
POINTS = range(1, 6)


@dataclass
class SimulatedRater:
    """A rater. The obedient guesser reads instruction checks as an honest one does, and no more."""

    kind: Kind
    participation: "Participation"
    rng: random.Random
    habit: int = field(init=False)

    def __post_init__(self) -> None:
        self.habit = self.rng.choice(POINTS)

    def do_one_page(self) -> bool:
        """Answer the next check or task. If there is none, see the last page and return False."""
        from evalsite.rating import checks
        from evalsite.rating.assignment import handing_out
        from evalsite.rating.assignment.locking import locked
        from evalsite.rating.pages.ending import end_or_interrupt

        rater = self.participation
        with locked(rater):
            if check := checks.current_check(rater):
                checks.record_check(rater, check, self.answer_check(check))
            elif task := handing_out.current_assignment(rater):
                handing_out.record_judgment(rater, task, self.guess())
            else:
                end_or_interrupt(rater)
                return False
        return True

    def guess(self) -> dict[str, int]:
        names = [question.name for question in self.participation.study.questions]
        if self.kind == "always the same":
            return dict.fromkeys(names, self.habit)
        return {name: self.rng.choice(POINTS) for name in names}

    def answer_check(self, shown: "ShownCheck") -> dict[str, int]:
        check, ratings = shown.asked, self.guess()
        obeys = self.kind == "obedient guesser" and check.kind == "instruction"
        if self.kind != "honest" and not obeys:
            return ratings
        slips = self.rng.random() < SLIPS[check.kind]
        for name, (low, high) in check.expected.items():
            choices = [value for value in POINTS if (low <= value <= high) != slips]
            ratings[name] = self.rng.choice(choices)
        return self.participation.study.questions.reorient(ratings, shown.a_first)


def launch_topical_study(slug: str, items: int, keys: dict[str, object]) -> "Study":
    """Launch a study whose replies each name their own topic, so that it has control items."""
    from evalsite.formats.corpora.records import Turn
    from evalsite.formats.outputs.entries import Entry, Outputs, Reply
    from evalsite.studies.spec.defining import define_study
    from evalsite.systems.outputs import import_outputs

    outputs = Outputs()
    for item in range(items):
        context = (Turn("", f"Tell me about topic{item}."),)
        for system in "ab":
            entry = Entry(slug, str(item), context, system=system, is_prompt=False)
            entry.replies = (Reply(f"{system} on topic{item}"),)
            outputs.entries.append(entry)
    import_outputs(slug, outputs)
    definition = {"slug": slug, "corpus": slug, "systems": ["a", "b"], "items": items} | keys
    return define_study(definition, slug, launch=True)[0]
