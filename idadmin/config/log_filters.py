"""Filters for the log."""

import logging
import re

from idadmin.config.state_errors import describe, is_state_error

LINK_TOKEN = re.compile(r"(?<=/login/link/)[\w-]+")


def shorten_state_error(record: logging.LogRecord) -> bool:
    """Log a state error's cause in place of its traceback."""
    error = record.exc_info[1] if record.exc_info else None
    if error and is_state_error(error):
        record.msg, record.args, record.exc_info = "%s: %s", (record.getMessage(), describe(error)), None
    return True


def hide_link_token(record: logging.LogRecord) -> bool:
    """Django logs the path of a request that failed, and a sign-in link that failed is still valid."""
    if record.name == "django.request":
        record.msg, record.args = LINK_TOKEN.sub("…", record.getMessage()), None
    return True
