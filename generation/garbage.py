"""Tune Python's garbage collector for a process of ours."""

import atexit
import gc

OBJECTS_BETWEEN_COLLECTIONS = 10_000  # Python's own figure is 700, or 2,000 from version 3.13


def collect_garbage_less_often() -> None:
    """Have the collector run rarely, and not at all on the way out.

    Importing and reading make many objects that live long, and walking through them again and
    again takes a quarter of a short command's time.
    """
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
