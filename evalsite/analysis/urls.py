from django.urls import include, path

from evalsite.analysis.views import actions, corpora, downloads, importing, jobs, planning, results

study_patterns = [
    path("", results.results, name="study"),
    path("tasks/", results.tasks, name="tasks"),
    path("raters/", results.raters, name="raters"),
    path("judgments.csv", downloads.judgments, {"form": "csv"}, name="judgments_csv"),
    path("judgments.jsonl", downloads.judgments, {"form": "jsonl"}, name="judgments_jsonl"),
    path("report.html", downloads.report_page, name="report_page"),
    path("report.zip", downloads.report_archive, name="report_archive"),
    path("launch/", actions.change_state, {"action": "launch"}, name="launch"),
    path("pause/", actions.change_state, {"action": "pause"}, name="pause"),
    path("close/", actions.change_state, {"action": "close"}, name="close"),
    path("extend/", actions.extend, name="extend"),
    path("raters/<slug:pseudonym>/", actions.set_exclusion, name="set_exclusion"),
]

urlpatterns = [
    path("", results.studies, name="studies"),
    path("corpora/", corpora.corpora, name="corpora"),
    path("corpora/<slug:name>/", corpora.metrics, name="metrics"),
    path("corpora/<slug:name>/responses/", corpora.responses, name="responses"),
    path("responses/<int:pk>/attention/", corpora.attention, name="attention"),
    path("jobs/", jobs.jobs, name="jobs"),
    path("jobs/new/", jobs.start, name="start_jobs"),
    path("jobs/<int:pk>/", jobs.job, name="job"),
    path("jobs/<int:pk>/change/", jobs.change, name="change_job"),
    path("plan/", planning.planner, name="planner"),
    path("import/", importing.import_ratings, name="import_ratings"),
    path("studies/<slug:slug>/", include(study_patterns)),
]
