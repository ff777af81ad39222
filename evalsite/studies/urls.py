from django.urls import path

from evalsite.studies import views

urlpatterns = [
    path("join/<slug:token>/", views.join, name="join"),
    path("rate/<slug:key>/", views.rate, name="rate"),
    path("resume/<slug:secret>/", views.resume, name="resume"),
]
