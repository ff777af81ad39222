"""Write the files that operations read. An operation gets each file that it names."""

import csv
import json
import random
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from benchmarks.operations.texts import WORDS_A_REPLY, prompt_and_replies, prose
from benchmarks.operations.workloads import CRITERIA, JUDGMENTS_A_TASK, Workload

CATEGORIES = ("coding", "maths", "writing", "advice", "facts")
RIVALS = ("b", "c", "d", "e", "f")  # In the file of ratings, system a meets each on every item.
TASKS_A_RATER = 50
BYSTANDER_TASKS = 1000


def _write_csv(path: Path, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(headings)
        writer.writerows(rows)


def _write_outputs(path: Path, numbers: range, workload: Workload) -> None:
    rows = (
        (number, CATEGORIES[number % len(CATEGORIES)], *texts)
        for number, *texts in prompt_and_replies(numbers, workload.texts)
    )
    _write_csv(path, ["item", "category", "prompt", "a", "b"], rows)


def outputs(path: Path, workload: Workload) -> None:
    _write_outputs(path, range(workload.tasks), workload)


def more_outputs(path: Path, workload: Workload) -> None:
    _write_outputs(path, range(workload.tasks, workload.tasks + workload.tenth), workload)


def bystander_outputs(path: Path, _: Workload) -> None:
    _write_outputs(path, range(BYSTANDER_TASKS), Workload(BYSTANDER_TASKS))


def third_system(path: Path, workload: Workload) -> None:
    made = prompt_and_replies(range(1, workload.tasks + 1), workload.texts)
    rows = ((number - 1, "c", reply) for number, _, reply, _ in made)
    _write_csv(path, ["item", "system", "response"], rows)


def study_file(path: Path, workload: Workload) -> None:
    lines = ['slug = "study"', 'corpus = "pairs"', 'pairs = [["a", "b"]]']
    path.write_text("\n".join([*lines, f"items = {workload.tasks}\n"]))


def dialogues(path: Path, workload: Workload) -> None:
    with path.open("w") as file:
        for number, prompt, first, second in prompt_and_replies(
            range(workload.tasks), workload.texts
        ):
            texts = [prompt, first, f"And after {number}?", second]
            turns = [{"speaker": "ab"[at % 2], "text": text} for at, text in enumerate(texts)]
            print(json.dumps({"id": f"d{number}", "turns": turns}), file=file)


def scripts(path: Path, workload: Workload) -> None:
    made = prompt_and_replies(range(workload.tasks), workload.texts)
    rows = ((number, text) for number, prompt, pasted, _ in made for text in (prompt, pasted))
    _write_csv(path, ["item", "text"], rows)


def ratings(path: Path, workload: Workload) -> None:
    """Write a row for each rating, without texts. It must be quick at ten million rows."""
    rng, rows = np.random.default_rng(0), np.arange(workload.ratings)
    judgment, criterion = np.divmod(rows, len(CRITERIA))
    task, lap = np.divmod(judgment, JUDGMENTS_A_TASK)
    item, rival = np.divmod(task, len(RIVALS))
    rater = task // TASKS_A_RATER * JUDGMENTS_A_TASK + lap
    opinion = 3 + 0.1 * rival + rng.normal(0, 0.6, workload.tasks)[task]
    opinion += rng.normal(0, 0.3, rater.max() + 1)[rater] + rng.normal(0, 0.8, len(rows))
    columns = {
        "item": item,
        "rater": pa.array([f"w{number}" for number in range(rater.max() + 1)]).take(rater),
        "system_a": pa.repeat("a", len(rows)),
        "system_b": pa.array(RIVALS).take(rival),
        "criterion": pa.array(CRITERIA).take(criterion),
        "rating": opinion.round().clip(1, 5).astype(int),
    }
    unquoted = pyarrow.csv.WriteOptions(quoting_style="none")
    pyarrow.csv.write_csv(pa.table(columns), path, unquoted)


def votes(path: Path, workload: Workload, systems: int, with_texts: bool = False) -> None:
    """Write one vote for each task, between two systems that are drawn at random."""
    rng = random.Random(0)

    def vote(number: int) -> list[object]:
        first, second = rng.sample(range(systems), 2)
        lead = (first - second) / systems + rng.gauss(0, 1)
        winner = "tie" if abs(lead) < 0.2 else "model_a" if lead > 0 else "model_b"
        judge = rng.randrange(workload.tasks // 10)
        return [number, f"user{judge}", f"model-{first}", f"model-{second}", winner]

    headings = ["question_id", "judge", "model_a", "model_b", "winner"]
    if with_texts:
        made = prompt_and_replies(range(workload.tasks), workload.texts)
        rows = ([*vote(number), *texts] for number, *texts in made)
        _write_csv(path, [*headings, "context", "response_a", "response_b"], rows)
    else:
        _write_csv(path, headings, map(vote, range(workload.tasks)))


def prose_lines(path: Path, workload: Workload, seed: int) -> None:
    rng = random.Random(seed)
    lines = (prose(rng, WORDS_A_REPLY[workload.texts]) + "\n" for _ in range(workload.tenth))
    with path.open("w") as file:
        file.writelines(lines)


def answers_and_references(path: Path, workload: Workload) -> None:
    """Write a system's replies beside those of `human`, which the metrics take as references."""
    rng, words = random.Random(0), WORDS_A_REPLY[workload.texts]
    rows = (
        (number, f"On {number}, {prose(rng, 12)}?", prose(rng, words), prose(rng, words))
        for number in range(workload.tenth)
    )
    _write_csv(path, ["item", "prompt", "a", "human"], rows)


WRITERS: dict[str, Callable[[Path, Workload], None]] = {
    "outputs.csv": outputs,
    "more.csv": more_outputs,
    "third.csv": third_system,
    "bystanders.csv": bystander_outputs,
    "pairs.toml": study_file,
    "dialogues.jsonl": dialogues,
    "scripts.csv": scripts,
    "ratings.csv": ratings,
    "votes.csv": partial(votes, systems=10, with_texts=True),
    "votes-10.csv": partial(votes, systems=10),
    "votes-100.csv": partial(votes, systems=100),
    "replies.txt": partial(prose_lines, seed=1),
    "references.txt": partial(prose_lines, seed=2),
    "answers.csv": answers_and_references,
}
