from typing import Any, Literal

from ninja import Field, Schema
from pydantic import ConfigDict

from evalsite.studies.models import DEFAULT_ITEMS

LARGEST = 2**31 - 1


class Imported(Schema):
    corpus: str
    systems: list[str]
    items: int
    added: int
    replaced: int
    unchanged: int
    ignored_columns: list[str]


class Generation(Schema):
    model_config = ConfigDict(extra="forbid")

    systems: list[str] = Field(min_length=1, max_length=100, description="As in run_generation.")
    items: int = Field(DEFAULT_ITEMS, ge=1, le=LARGEST, description="Test items to answer.")
    preset: Literal["tiny", "small", "released", "paper"] | None = None
    seed: int | None = Field(None, ge=0, le=LARGEST)
    max_steps: int | None = Field(None, ge=1, le=LARGEST)
    retrain: bool = Field(False, description="Discard earlier training and responses.")
    trained_on: str | None = Field(None, description="The corpus, if it is another.")
    overrides: dict[str, Any] = Field({}, description="The keys of a settings file.")


class JobState(Schema):
    id: int
    kind: str
    system: str
    state: str = Field(description="queued, running, done, failed or cancelled")
    done: int
    total: int
    error: str
    warnings: list[str]


class StudyState(Schema):
    slug: str
    state: str
    tasks: int
    judgments: int
    judgments_wanted: int
    collecting: bool
    rater_link: str
    warnings: list[str] = []


class StudyProgress(StudyState):
    people: dict[str, int]
    flags: int
    seconds_left: float | None
    median_seconds: float | None
    hourly_pay: float | None
