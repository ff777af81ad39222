from django.urls import path

from evalsite.studies.views import joining, rating

urlpatterns = [
    path("rate/<slug:key>/", rating.rate, name="rate"),
    path("join/<slug:token>/", joining.join, name="join"),
    path("resume/<slug:secret>/", joining.resume, name="resume"),
]
