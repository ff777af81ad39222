from django.contrib.auth.management.commands import createsuperuser

from evalsite.management.base import EvalsiteCommand


class Command(EvalsiteCommand, createsuperuser.Command):
    """Django's own, which as a site's first command must find the database set up."""
