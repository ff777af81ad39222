from django.urls import path

from evalsite.analysis import views

urlpatterns = [
    path("", views.studies, name="studies"),
    path("studies/<slug:slug>/", views.results, name="study"),
    path("studies/<slug:slug>/judgments.csv", views.judgments_csv, name="judgments_csv"),
    path("studies/<slug:slug>/launch/", views.launch, name="launch"),
    path("studies/<slug:slug>/close/", views.close, name="close"),
]
