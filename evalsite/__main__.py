import os
import sys

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line

from generation.garbage import collect_garbage_less_often


def main() -> None:
    collect_garbage_less_often()
    # Not setdefault: a shell set up for another Django project must not redirect our commands.
    os.environ["DJANGO_SETTINGS_MODULE"] = "evalsite.settings"
    try:
        # Django would hide a mistake in the environment behind "Unknown command".
        import evalsite.settings  # noqa: F401
    except ImproperlyConfigured as error:
        sys.exit(str(error))
    execute_from_command_line()


if __name__ == "__main__":
    main()
