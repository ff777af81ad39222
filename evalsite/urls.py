from django.contrib import admin
from django.urls import include, path

admin.site.site_header = admin.site.site_title = "Evalsite"
admin.site.index_title = "Administration"

urlpatterns = [
    path("admin/", admin.site.urls),
    path("", include("evalsite.studies.urls")),
    path("", include("evalsite.staff.urls")),
]
