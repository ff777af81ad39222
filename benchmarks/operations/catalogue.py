"""Every operation that is measured. The corpus is called "pairs", and its study "study"."""

from benchmarks.operations.doors import Api, Command, Form, Page, Python
from benchmarks.operations.evidence import Holds, Says
from benchmarks.operations.operation import Operation as Op

# fmt: off
STUDY = "/studies/study"
KEYS = {"slug": "study", "corpus": "pairs", "pairs": [["a", "b"]], "items": "{tasks}"}
POSTED = "main form[method=post]"
WARM_ANALYSIS = (
    "evalsite.analyze(pandas.DataFrame({'item': [1, 2], 'rater': 'r', 'system': 'a', "
    "'rating': [1, 2]}), scale='1-5')"
)

TASKS = Says(r"\b({tasks:,}|{tasks})\b")
JUDGMENTS = Says(r"\b({judgments:,}|{judgments})\b")
RATINGS = Says(r"\b({ratings:,}|{ratings})\b")
DIALOGUES = Says(r"\b[1-9][\d,]* train, [1-9]")
METHODS = Says("<h2>Methods</h2>")
OPEN = Says(r"\bopen\b")
DELETED = Says("has been deleted")
METEOR = Says(r'"meteor": 0\.\d')
EVERY_JUDGMENT = Holds(short=700, long=35_000)
ZIPPED_TEXTS = Holds(short=50, long=1500)
EVERY_REPLY = Holds(short=100, long=10_000)
MOST_PAIRS = Holds(short=100, long=5000)

CLOSE = Command("close_study study")
MORE = Command("import_outputs pairs more.csv")
THIRD = Command("import_outputs pairs third.csv")
ANSWERS = Command("import_outputs scored answers.csv")
IMPORT_RATINGS = Command("import_ratings rated ratings.csv --scale 1-5")


def upload(kind: str, file: str) -> Form:
    return Form(f"/import/?kind={kind}", "form[enctype]", file=file)


def confirm(kind: str) -> Form:
    return Form("", "form.importing", {"action": kind})


UPLOAD_OUTPUTS = upload("outputs", "outputs.csv")
UPLOAD_CORPUS = upload("corpus", "dialogues.jsonl")
UPLOAD_RATINGS = upload("ratings", "ratings.csv")
GIVE_SCALE = Form("", "form.importing", {"action": "preview", "scale": "1-5"})

IMPORTING = [
    Op("import outputs", "empty", Command("import_outputs pairs outputs.csv"), TASKS, streams=True),
    Op("import outputs", "empty", Api("POST corpora/pairs/outputs", file="outputs.csv"), TASKS,
       streams=True),
    Op("import outputs", "empty", Python("site.import_outputs('pairs', 'outputs.csv')"), TASKS),
    Op("preview outputs", "empty", UPLOAD_OUTPUTS, TASKS, streams=True),
    Op("import outputs", "empty", confirm("outputs"), TASKS, after=(UPLOAD_OUTPUTS,), streams=True),
    Op("import another system", "imported", THIRD, TASKS, streams=True),
    Op("import corpus", "empty", Command("import_corpus talk dialogues.jsonl"), DIALOGUES,
       streams=True),
    Op("preview corpus", "empty", UPLOAD_CORPUS, TASKS, streams=True),
    Op("import corpus", "empty", confirm("corpus"), DIALOGUES, after=(UPLOAD_CORPUS,),
       streams=True),
    Op("import scripts", "empty", Command("import_scripts scripted scripts.csv"), TASKS),
    Op("import ratings", "empty", IMPORT_RATINGS, RATINGS, reads_texts=False),
    Op("preview ratings", "empty", GIVE_SCALE, RATINGS, after=(UPLOAD_RATINGS,), reads_texts=False),
    Op("import ratings", "empty", confirm("ratings"), METHODS, after=(UPLOAD_RATINGS, GIVE_SCALE),
       reads_texts=False),
    Op("import votes with texts", "empty", Command("import_ratings voted votes.csv"), TASKS),
]

FILES = [
    Op("analyze ratings", "blank", Command("analyze ratings.csv --scale 1-5 --json"), RATINGS,
       reads_texts=False),
    Op("analyze ratings", "blank",
       Python("evalsite.analyze(frame, scale='1-5').to_dict()",
              given=f"frame = pandas.read_csv('ratings.csv'); {WARM_ANALYSIS}"),
       RATINGS, reads_texts=False),
    Op("analyze votes with texts", "blank", Command("analyze votes.csv --json"), TASKS),
    Op("analyze votes on 10 systems", "blank", Command("analyze votes-10.csv --json"), TASKS,
       reads_texts=False),
    Op("analyze votes on 100 systems", "blank", Command("analyze votes-100.csv --json"), TASKS,
       reads_texts=False),
    Op("report on ratings", "blank", Command("report ratings.csv --scale 1-5 --out report"),
       Holds(100, 100, "report"), reads_texts=False),
    Op("score files", "blank", Command("score --hyp replies.txt --refs references.txt --json"),
       METEOR),
    Op("score corpus", "empty", Command("score --corpus scored --json"), Says('"distinct1": 0'),
       after=(ANSWERS,)),
    Op("metrics", "empty", Page("/corpora/scored/", again=True), Says("Distinct-1"),
       after=(ANSWERS,)),
]

CORPORA = [
    Op("systems", "imported", Page("/corpora/"), TASKS, streams=True),
    Op("responses", "imported", Page("/corpora/pairs/responses/"), Says(r"On \d+, "), streams=True),
    Op("export items", "imported", Command("export_items pairs"), Holds(40, 40), streams=True),
    Op("export outputs", "imported", Command("export_outputs pairs"), EVERY_REPLY, streams=True),
    Op("delete corpus", "imported", Command("delete --corpus pairs --yes"), DELETED, streams=True),
    Op("delete corpus", "imported", Form("/corpora/pairs/delete/", "form:has([name=agreed])"),
       DELETED, streams=True),
]

DRAFTS = [
    Op("create study", "imported", Command("create_study pairs.toml"), TASKS, streams=True),
    Op("create study", "imported", Api("POST studies", KEYS), TASKS, streams=True),
    Op("create study", "imported",
       Python("site.create_study(slug='study', corpus='pairs', systems=['a', 'b'], items={tasks})"),
       TASKS, streams=True),
    Op("start the wizard", "imported", Form("/new/", POSTED, {"slug": "study", "corpus": "pairs"}),
       Says("Save and continue"), streams=True),
    Op("open a wizard step", "draft", Page(f"{STUDY}/setup/design/"), Says("Save and continue"),
       streams=True),
    Op("review", "draft", Page(f"{STUDY}/review/", again=True), TASKS, streams=True),
    Op("preview a task", "draft", Page(f"{STUDY}/preview/1/"), Says(r"On \d+, "), streams=True),
    Op("save the wizard's items", "draft",
       Form(f"{STUDY}/setup/items/", "form#step", {"items": "{fewer}"}), Says(r"Saved\."),
       streams=True),
    Op("save the wizard's pay", "draft",
       Form(f"{STUDY}/setup/raters/", "form#step", {"hourly_pay": "15"}), Says(r"Saved\."),
       streams=True),
    Op("add a system", "draft", Command("add_system study c"), Says("{doubled:,} tasks"),
       after=(THIRD,), streams=True),
    Op("rename a system", "draft", Command("rename_system pairs b rival"), Says("rival"),
       streams=True),
    Op("launch", "draft", Command("launch_study study"), OPEN, streams=True),
    Op("launch", "draft", Form(f"{STUDY}/review/", "form[action$='/launch/']"), Says("is open"),
       streams=True),
    Op("launch", "draft", Api("POST studies/study/launch"), OPEN, streams=True),
    Op("launch", "draft", Python("site.launch_study('study')"), OPEN, streams=True),
    Op("delete draft", "draft", Command("delete --study study --yes"), DELETED, streams=True),
    Op("delete draft", "draft", Form(f"{STUDY}/delete/", "form:has([name=agreed])"),
       DELETED, streams=True),
]

WATCHING = [
    Op("studies", "judged", Page("/"), JUDGMENTS, streams=True),
    Op("dashboard", "judged", Page(f"{STUDY}/dashboard/", again=True), JUDGMENTS),
    Op("progress", "judged", Api("GET studies/study"), JUDGMENTS),
    Op("progress", "judged", Python("site.progress('study')"), JUDGMENTS),
    Op("raters", "judged", Page(f"{STUDY}/raters/", again=True), Says("rater-0002")),
    Op("one rater", "judged", Page(f"{STUDY}/raters/rater-0002/"), Says("rater-0002"),
       streams=True),
    Op("payments", "judged", Page(f"{STUDY}/payments/"), Says(r"Approved: [^<]*</dt><dd>[1-9]")),
    Op("list of payments", "judged", Page(f"{STUDY}/amounts.csv"), Says("past-")),
    Op("preregistration", "judged", Command("preregistration study"), TASKS, streams=True),
]

RESULTS = [
    Op("results", "judged", Page(f"{STUDY}/", again=True), METHODS),
    Op("results by group", "judged", Page(f"{STUDY}/?by=category", again=True), Says("maths")),
    Op("drill-down", "judged", Page(f"{STUDY}/tasks/", again=True), Says("most disputed first")),
    Op("results", "judged", Command("analyze study --json"), JUDGMENTS),
    Op("results", "judged", Api("GET studies/study/results"), JUDGMENTS),
    Op("results", "judged", Python("site.results('study').to_dict()"), JUDGMENTS),
    Op("combined results", "judged", Page("/combined/study+rated/", again=True), METHODS,
       after=(IMPORT_RATINGS,)),
    Op("plan from a pilot", "judged", Command("plan_study --pilot study"), Says("(?i)raters")),
    Op("report", "judged", Command("report study --out report"), Holds(700, 35_000, "report")),
    Op("report as a page", "judged", Page(f"{STUDY}/report.html"), METHODS),
    Op("report as a zip", "judged", Page(f"{STUDY}/report.zip"), ZIPPED_TEXTS),
]

EXPORTS = [
    Op("export CSV", "judged", Command("export_study study"), EVERY_JUDGMENT, streams=True),
    Op("export JSON Lines", "judged", Command("export_study study --format jsonl --all"),
       EVERY_JUDGMENT, streams=True),
    Op("export pairs", "judged", Command("export_study study --format dpo"), MOST_PAIRS,
       streams=True),
    Op("export CSV", "judged", Page(f"{STUDY}/judgments.csv"), EVERY_JUDGMENT, streams=True),
    Op("export JSON Lines", "judged", Page(f"{STUDY}/judgments.jsonl"), EVERY_JUDGMENT,
       streams=True),
    Op("export pairs", "judged", Page(f"{STUDY}/dpo.jsonl"), MOST_PAIRS, streams=True),
    Op("export JSON Lines", "judged", Api("GET studies/study/judgments"), EVERY_JUDGMENT,
       streams=True),
    Op("export pairs", "judged", Api("GET studies/study/judgments?form=dpo"), MOST_PAIRS,
       streams=True),
    Op("export judgments", "judged", Python("site.judgments('study').item.nunique()"), TASKS),
    Op("export pairs", "judged", Python("len(site.preference_pairs('study')) > {tenth}"),
       Says("True")),
]

CHANGES = [
    Op("extend by items", "judged", Command("extend_study study --items {tenth}"),
       Says("{extended:,}"), after=(MORE,), streams=True),
    Op("extend by items", "judged",
       Form(f"{STUDY}/dashboard/", "form:has([name=items])", {"items": "{tenth}"}, "more.csv"),
       Says("now planned.*{extended:,}")),
    Op("extend by places", "judged", Command("extend_study study --places 1"),
       Says("{with_another_place:,}"), streams=True),
    Op("copy study", "judged", Form(f"{STUDY}/dashboard/", "form[action$='/copy/']"),
       Says("draft copy")),
    Op("close", "judged", CLOSE, Says("closed"), streams=True),
    Op("compare a new system", "judged", Command("compare_new_system study c"), Says("study-and-c"),
       after=(THIRD, CLOSE), streams=True),
    Op("archive", "judged", Command("archive --study study"), Says("(?i)archived"), after=(CLOSE,),
       streams=True),
    Op("exclude a rater", "judged",
       Form(f"{STUDY}/raters/rater-0002/", "form:has([value=exclude])", {"action": "exclude"}),
       Says("Put back in the results")),
    Op("erase a rater", "judged",
       Form(f"{STUDY}/raters/rater-0002/", "form:has([name=confirm])",
            {"action": "erase", "confirm": "rater-0002"}),
       Says("Judgments deleted: [1-9]"), streams=True),
    Op("delete ratings", "empty", Command("delete --study rated --yes"), DELETED,
       after=(IMPORT_RATINGS,), streams=True, reads_texts=False),
    Op("backup", "judged", Command("backup copy.zip"), Holds(50, 1500, "copy.zip"), streams=True),
    Op("restore", "blank", Command("restore site.zip"), JUDGMENTS, streams=True),
]
# fmt: on

OPERATIONS = {
    operation.name: operation
    for group in (IMPORTING, FILES, CORPORA, DRAFTS, WATCHING, RESULTS, EXPORTS, CHANGES)
    for operation in group
}
