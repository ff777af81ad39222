"""The gunicorn worker behind `serve`, in which no one can keep the raters waiting.

Gunicorn's own gives each new connection a thread, and has all requests share the threads. A few
connections that send nothing, as browsers open in advance, or a few long requests by staff then
stop the site.
"""

import re
import selectors
import socket
import struct
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from gunicorn.workers.gthread import ThreadWorker

from evalsite.accounts.middleware import MAX_STRANGER_BYTES

SECONDS_OF_SILENCE = 60  # after which an upload or a download that has begun is given up
LONGEST_HEAD = 64 * 2**10
# How long a busy thread keeps Python's lock once another wants it. A judgment gives the lock up at
# each query, so at Python's usual 5 ms it would take a hundred times as long beside a busy thread.
SWITCH_SECONDS = 0.0005

_FOR_RATERS = re.compile(rb"[A-Z]+ /(rate/|join/|resume/|static/|healthz)")
_CONTENT_LENGTH = re.compile(rb"\r\ncontent-length:[ \t]*(\d{1,18})", re.IGNORECASE)
_AWAITS_A_GO_AHEAD = re.compile(rb"\r\nexpect:", re.IGNORECASE)


def is_ready_to_handle(received: bytes) -> bool:
    """Tell whether a request has arrived whole, or is one whose body can't be waited for here."""
    head, end_of_head, body = received.partition(b"\r\n\r\n")
    if not end_of_head:
        return len(received) > LONGEST_HEAD  # Gunicorn then refuses it.
    stated = _CONTENT_LENGTH.search(head)
    length = int(stated[1]) if stated else 0
    is_upload = length > MAX_STRANGER_BYTES
    return len(body) >= length or is_upload or bool(_AWAITS_A_GO_AHEAD.search(head))


class WebWorker(ThreadWorker):  # type: ignore[misc]
    """Gives a request a thread only once it has arrived, and keeps some threads for raters."""

    def init_process(self) -> None:
        sys.setswitchinterval(SWITCH_SECONDS)
        self.raters_threads = ThreadPoolExecutor(self.cfg.threads)
        super().init_process()

    def enqueue_req(self, conn: Any) -> None:
        """Read what a connection has sent. Then hand it to a thread, or wait for the rest."""
        if not conn.initialized:
            _limit_silence(conn.sock)
            conn.init()
        try:
            more = conn.sock.recv(MAX_STRANGER_BYTES, socket.MSG_DONTWAIT)
            has_ended = not more
        except OSError as error:
            more, has_ended = b"", not isinstance(error, BlockingIOError)
        received = conn.parser.unreader.take_buffered() + more
        conn.parser.unreader.unread(received)
        if has_ended or is_ready_to_handle(received):
            is_quick = has_ended or _FOR_RATERS.match(received)
            handling = (self.raters_threads if is_quick else self.tpool).submit(self.handle, conn)
            handling.add_done_callback(partial(self.method_queue.defer, self.finish_request, conn))
        else:
            conn.set_timeout()
            self.pending_conns.append(conn)
            when_readable = partial(self.on_pending_socket_readable, conn)
            self.poller.register(conn.sock, selectors.EVENT_READ, when_readable)


def _limit_silence(connection: socket.socket) -> None:
    """Have the kernel end any wait that lasts too long. Gunicorn would undo Python's own limit."""
    seconds_and_microseconds = struct.pack("ll", SECONDS_OF_SILENCE, 0)
    for option in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
        connection.setsockopt(socket.SOL_SOCKET, option, seconds_and_microseconds)
