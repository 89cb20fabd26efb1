"""User names: unique in any case, and without a colon, so that none can pose as a command's `cli:…`."""

import re
from itertools import chain, count

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError

LONGEST = 140  # Django's limit, less the room for a number.
NOT_IN_NAMES = re.compile(r"[^\w.@+-]+")


def tidy(typed: str) -> str:
    return User.normalize_username(typed).strip()


def find_user(typed: str) -> User | None:
    """Find a user in any case. The exact name wins, because `createsuperuser` allows names that differ in case."""
    name = tidy(typed)
    return User.objects.filter(username=name).first() or User.objects.filter(username__iexact=name).first()


def check_name(name: str) -> None:
    if not 0 < len(name) <= LONGEST or NOT_IN_NAMES.search(name):
        raise ValidationError(f"A user name has 1 to {LONGEST} letters, digits or any of @ . + - _ and nothing else.")


def free_name(wanted: str) -> str:
    """Return the nearest valid name that is not taken."""
    base = NOT_IN_NAMES.sub("-", tidy(wanted))[:LONGEST] or "user"
    return next(name for name in chain([base], (f"{base}-{number}" for number in count(2))) if not find_user(name))
