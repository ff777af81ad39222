from datetime import UTC, datetime

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.urls import reverse

from evalsite.corpora.models import Corpus
from evalsite.raters.models import Pool, Rater
from evalsite.studies import protocol
from evalsite.tokens import new_code, new_token

DEFAULT_ITEMS = 1000
NEVER_LEASED = datetime(2000, 1, 1, tzinfo=UTC)


def pseudonym(number: int) -> str:
    return f"rater-{number:04d}"


def _between(low: int, high: int) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(low), MaxValueValidator(high)]


class Study(models.Model):
    class Design(models.TextChoices):
        PAIRWISE = "pairwise"
        ABSOLUTE = "absolute"

    class State(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    class Normalise(models.TextChoices):
        AUTO = "auto", "If the systems' styles differ"
        ALWAYS = "always"
        NEVER = "never"

    slug = models.SlugField(max_length=100, unique=True, help_text="Raters never see it.")
    corpus = models.ForeignKey(Corpus, models.PROTECT, null=True)  # None: imported ratings
    pool = models.ForeignKey(Pool, models.PROTECT, related_name="studies")
    design = models.CharField(max_length=10, choices=Design, default=Design.PAIRWISE)
    pairs = models.JSONField()  # [[system_a, system_b], ...]
    items = models.PositiveIntegerField(default=DEFAULT_ITEMS, validators=_between(1, 10**6))
    judgments_per_task = models.PositiveIntegerField(default=4, validators=_between(1, 200))
    tasks_per_rater = models.PositiveIntegerField(default=50, validators=_between(1, 10**6))
    lease_minutes = models.PositiveIntegerField(
        default=15,
        validators=_between(1, 24 * 60),
        help_text="How long an unanswered task is kept for the rater who opened it.",
    )
    seed = models.PositiveIntegerField(default=0, help_text="Fixes the tasks' order and sides.")
    normalise = models.CharField(
        max_length=10,
        choices=Normalise,
        default=Normalise.AUTO,
        help_text="Show every response in lower case with uniform spacing.",
    )
    title = models.CharField(max_length=200, default=protocol.TITLE, help_text="Shown to raters.")
    instructions = models.TextField(default=protocol.INSTRUCTIONS)
    consent = models.TextField(default=protocol.CONSENT)
    criteria = models.JSONField(default=protocol.default_criteria)
    completion_code = models.CharField(
        max_length=100, blank=True, help_text="Leave empty to give each rater a code of their own."
    )

    scale_min = models.FloatField(default=protocol.SCALE_MIN)
    scale_max = models.FloatField(default=protocol.SCALE_MAX)
    follows = models.ForeignKey(
        "self", models.PROTECT, null=True, blank=True, related_name="follow_ups"
    )

    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    # What a reader of the results must know: that it was resized, say.
    disclosures = models.JSONField(default=list, blank=True)
    join_token = models.CharField(max_length=32, unique=True, default=new_token)
    task_count = models.PositiveIntegerField("tasks", default=0)
    items_at_launch = models.PositiveIntegerField(default=0)
    normalised = models.BooleanField(default=False)
    provenance = models.JSONField(default=dict, blank=True)  # each system's record, by name
    created_at = models.DateTimeField(auto_now_add=True)
    launched_at = models.DateTimeField(null=True, blank=True)
    closed_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.slug

    @property
    def join_path(self) -> str:
        return reverse("join", args=[self.join_token])

    @property
    def is_imported(self) -> bool:
        return self.corpus_id is None

    @property
    def system_names(self) -> list[str]:
        return list(dict.fromkeys(name for pair in self.pairs for name in pair if name))

    def predecessors(self) -> list["Study"]:
        return [self.follows, *self.follows.predecessors()] if self.follows else []

    @property
    def judgments_wanted(self) -> int:
        return self.task_count * self.judgments_per_task

    @property
    def tasks_each(self) -> int:
        return min(self.tasks_per_rater, self.task_count)


class StudyItem(models.Model):
    """An item as raters see it. Like a task's responses it is a copy, so that nothing done to the
    corpus or its systems can change what a judgment was about."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="shown_items")
    key = models.CharField(max_length=200)
    heading = models.TextField(blank=True)
    snippet = models.TextField(blank=True)
    turns = models.JSONField(default=list)  # [{speaker: a number from 1, text}]
    earlier_turns = models.PositiveIntegerField(default=0)
    next_speaker = models.PositiveIntegerField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "key"], name="study_item_key")]

    def __str__(self) -> str:
        return self.key


class Task(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="tasks")
    item = models.ForeignKey(StudyItem, models.CASCADE, related_name="tasks")
    system_a = models.CharField(max_length=200)
    system_b = models.CharField(max_length=200, blank=True)  # empty in an absolute design
    # None: the ratings were imported without their texts. An empty response is something else.
    response_a = models.TextField(blank=True, null=True)  # noqa: DJ001
    response_b = models.TextField(blank=True, null=True)  # noqa: DJ001

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["item", "system_a", "system_b"], name="one_task")
        ]

    def __str__(self) -> str:
        return f"{self.item}: {self.system_a} vs {self.system_b}"


class Participation(models.Model):
    """A rater in a study, from the moment they consent."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="participations")
    rater = models.ForeignKey(Rater, models.PROTECT, related_name="participations")
    key = models.CharField(max_length=32, unique=True, default=new_token)  # in the address bar
    secret = models.CharField(max_length=32, unique=True, default=new_token)  # in the resume link
    pseudonym = models.CharField(max_length=20)  # empty if imported ratings named no rater
    excluded = models.BooleanField(default=False, help_text="Left out of the results")
    own_code = models.CharField(max_length=8, default=new_code)
    tasks_done = models.PositiveIntegerField(default=0)
    consented_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = "participant"
        constraints = [
            models.UniqueConstraint(fields=["study", "rater"], name="joins_once"),
            models.UniqueConstraint(fields=["study", "pseudonym"], name="own_pseudonym"),
        ]

    def __str__(self) -> str:
        return f"{self.rater} in {self.study}"

    @property
    def completion_code(self) -> str:
        return self.study.completion_code or self.own_code

    @property
    def rating_path(self) -> str:
        return reverse("rate", args=[self.key])

    @property
    def resume_path(self) -> str:
        return reverse("resume", args=[self.secret])


class Slot(models.Model):
    """One of the judgments that a task needs, with its side fixed in advance."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="slots")
    task = models.ForeignKey(Task, models.CASCADE, related_name="slots")
    a_first = models.BooleanField()
    position = models.PositiveIntegerField()
    holder = models.ForeignKey(Participation, models.SET_NULL, null=True, blank=True)
    leased_until = models.DateTimeField(default=NEVER_LEASED)
    filled = models.BooleanField(default=False)

    class Meta:
        indexes = [
            models.Index(fields=["study", "position"], condition=Q(filled=False), name="open_slots")
        ]

    def __str__(self) -> str:
        return f"slot {self.position}"


class Assignment(models.Model):
    """A task as shown to one rater. It outlives its lease, so a late answer keeps its meaning."""

    class State(models.TextChoices):
        OPEN = "open"
        ANSWERED = "answered"
        LAPSED = "lapsed"

    participation = models.ForeignKey(Participation, models.CASCADE, related_name="assignments")
    task = models.ForeignKey(Task, models.CASCADE, related_name="assignments")
    item = models.ForeignKey(StudyItem, models.CASCADE)
    a_first = models.BooleanField(null=True)  # imported ratings may not say
    repeat = models.PositiveIntegerField(default=0)  # and may have a rater on a task twice
    token = models.CharField(max_length=32, unique=True, default=new_token)
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    shown_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["participation", "task", "repeat"], name="a_task_once"),
            models.UniqueConstraint(
                fields=["participation"], condition=Q(state="open"), name="one_task_at_a_time"
            ),
        ]
        indexes = [models.Index(fields=["participation", "item"], name="items_seen")]

    def __str__(self) -> str:
        return str(self.task)

    @property
    def responses_as_shown(self) -> tuple[str | None, str | None]:
        a, b = self.task.response_a, self.task.response_b
        return (a, b) if self.a_first else (b, a)


class Judgment(models.Model):
    """Paid for and irreplaceable: its keys refuse every deletion that would cascade to it."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="judgments")
    assignment = models.OneToOneField(Assignment, models.PROTECT)
    slot = models.OneToOneField(Slot, models.PROTECT, null=True, blank=True)
    surplus = models.BooleanField(default=False, help_text="Found no slot; left out of the results")
    seconds = models.FloatField(null=True, blank=True)
    ratings = models.JSONField(help_text="By criterion. Higher favours system A, on either side.")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"judgment {self.pk}"
