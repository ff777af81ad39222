"""Clear the database's files of text that has been deleted from its tables."""

import logging
from datetime import timedelta

from django.db import DatabaseError, connection
from django.db.models import Q
from django.utils import timezone

from evalsite import sql
from evalsite.studies.models import Study
from evalsite.writes.pacing import paced

logger = logging.getLogger(__name__)

# Raters' answers wait while SQLite is wiped, which must take less than a second.
LARGEST_QUICK_VACUUM = 20_000_000  # bytes
CHECKPOINT_MILLISECONDS = 400
LATE_ANSWERS = timedelta(days=1)  # how long after a study closes its raters may still be at work


def wipe_deleted_text() -> bool:
    """Do what the database allows to get rid of deleted rows. Return False if it couldn't be done.

    That happens inside a transaction, on a full disk, while a long read needs the old rows, and
    while raters may be at work on a large SQLite database.
    """
    if connection.in_atomic_block:
        return False
    try:
        return _wipe_sqlite() if connection.vendor == "sqlite" else _wipe_postgresql()
    except DatabaseError as error:
        logger.warning("Deleted text may still be in the database's files: %s", error)
        return False


def _wipe_sqlite() -> bool:
    """Rebuild the database's file, and empty its write-ahead log.

    The `secure_delete` setting isn't enough. It misses the old copies of rows that were moved
    between pages, or changed before it was set.
    """
    size = _pragma("page_count") * _pragma("page_size")
    may_rebuild = size <= LARGEST_QUICK_VACUUM or not _raters_may_be_at_work()
    if may_rebuild:
        with paced():
            sql.execute("VACUUM")
    _pragma("wal_checkpoint(PASSIVE)")  # This does most of the work, and shuts nobody out.
    with paced():
        return _empty_log() and may_rebuild


def _raters_may_be_at_work() -> bool:
    running = Q(state__in=(Study.State.OPEN, Study.State.PAUSED))
    just_closed = Q(closed_at__gt=timezone.now() - LATE_ANSWERS, corpus__isnull=False)
    return Study.objects.filter(running | just_closed).exists()


def _empty_log() -> bool:
    """Give up soon if a reader needs the log, because all writers are shut out during the wait."""
    usual_timeout = _pragma("busy_timeout")
    _pragma(f"busy_timeout = {CHECKPOINT_MILLISECONDS}")
    try:
        is_busy = _pragma("wal_checkpoint(TRUNCATE)")
    finally:
        _pragma(f"busy_timeout = {usual_timeout}")
    return not is_busy


def _pragma(text: str) -> int:
    return int(sql.all_rows(f"PRAGMA {text}")[0][0])


def _wipe_postgresql() -> bool:
    """Free dead rows for reuse, and renew the planner's statistics, which quote stored values."""
    tables = map(connection.ops.quote_name, connection.introspection.table_names())
    sql.execute(f"VACUUM (ANALYZE) {', '.join(tables)}")
    return True
