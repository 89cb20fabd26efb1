"""The record of who looked at masked content."""

import logging

from idadmin.accounts.models import Reveal
from idadmin.accounts.roles import Visitor

logger = logging.getLogger(__name__)


def record_reveal(user: Visitor, store: str, place: str, what: str) -> None:
    """Log a reveal. `what` names the content, such as an address and a version."""
    Reveal.objects.create(by=user.get_username(), store=store, place=place, what=what)
    logger.info("%r revealed %r in %r of %s", user.get_username(), what, place, store)
