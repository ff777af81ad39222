"""The sizes and kinds of text on which operations are measured."""

from dataclasses import dataclass
from typing import Literal

Texts = Literal["short", "long"]

USUAL_TASKS = 4450  # Nine tenths of their slots are filled, which makes 16,020 judgments.
SIZES = {"usual": 1, "tenfold": 10}
FEWEST_TASKS = 40
JUDGMENTS_A_TASK = 4
TENTHS_FILLED = 9
CRITERIA = ("Relevance", "Informativeness")


@dataclass(frozen=True)
class Workload:
    """A number of tasks and a kind of text. The size of every input follows from these."""

    tasks: int
    texts: Texts = "short"

    def __str__(self) -> str:
        return f"{self.tasks}-{self.texts}"

    def scaled(self, factor: float) -> "Workload":
        return Workload(max(round(self.tasks * factor), FEWEST_TASKS), self.texts)

    @property
    def judgments(self) -> int:
        """The judgments in the study, which is still collecting."""
        return self.tasks * JUDGMENTS_A_TASK * TENTHS_FILLED // 10

    @property
    def ratings(self) -> int:
        """The rows in the file of ratings."""
        return self.tasks * JUDGMENTS_A_TASK * len(CRITERIA)

    @property
    def tenth(self) -> int:
        """The items that extend the study, and the replies that are scored."""
        return self.tasks // 10

    def fill_in(self, template: str) -> str:
        """Put this workload's numbers in the place of `{tasks}`, `{judgments:,}` and the like."""
        return template.format(
            tasks=self.tasks,
            judgments=self.judgments,
            ratings=self.ratings,
            tenth=self.tenth,
            doubled=2 * self.tasks,
            with_another_place=self.tasks * (JUDGMENTS_A_TASK + 1),
            fewer=self.tasks - self.tenth,
            extended=(self.tasks + self.tenth) * JUDGMENTS_A_TASK,
        )
