"""Keep Python's collector of cycles out of the way while a large file is read."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collection_paused() -> Iterator[None]:
    """Pause the collector, which would walk all that has been read again and again.

    Readers make a great many objects, but no cycles, so counting references frees all their waste.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
