"""Loads the dashboard in the web server's process."""

import gc
import multiprocessing
import os
import signal
import threading
from multiprocessing.process import BaseProcess

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.core.wsgi import get_wsgi_application
from django.urls import reverse

from idadmin.stores import StoreConfig


def load(stores: dict[str, StoreConfig], hosts: list[str], secret_key: str) -> WSGIHandler:
    """The arguments are the settings that `serve` has added to what the environment says."""
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
    threading.Thread(target=_stop_once, daemon=True).start()
    threading.Thread(target=_end_with, args=[multiprocessing.parent_process()], daemon=True).start()
    settings.STORES, settings.ALLOWED_HOSTS, settings.SECRET_KEY = stores, hosts, secret_key
    application = get_wsgi_application()
    reverse("login")  # Imports every view now, not in the first request.
    gc.freeze()  # What is loaded stays, so no collection needs to walk it.
    return application


def _stop_once() -> None:
    """Ctrl-C and systemd signal both processes, and granian's handler deadlocks if a second signal interrupts it."""
    number = signal.sigwait([signal.SIGTERM])
    handler = signal.getsignal(number)
    if not callable(handler):  # Still loading, so there is no request to finish.
        os._exit(0)
    handler(number, None)


def _end_with(parent: BaseProcess) -> None:
    """A killed parent cannot stop this process, which would go on holding the port."""
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)
