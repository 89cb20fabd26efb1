"""`idadmin login-link`"""

from typing import Annotated

import typer
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction

from idadmin.accounts.address import dashboard_address
from idadmin.accounts.links import make_link
from idadmin.accounts.names import check_name, find_user, tidy
from idadmin.accounts.roles import Role, account_of, assign, role_of
from idadmin.config.env import stop


def login_link(
    name: Annotated[str, typer.Argument(metavar="USER", help="A local user. An unknown one is added as a viewer.")],
    role: Annotated[Role | None, typer.Option(case_sensitive=False, help="Give the user this role.")] = None,
) -> None:
    """Print a link that signs a user in, once, within an hour."""
    try:
        check_name(tidy(name))
        with transaction.atomic():
            known = find_user(name)
            user = known or User.objects.create_user(tidy(name))
            link = make_link(user, dashboard_address())
            if role:
                assign(user, role, account_of(user).reveals)
    except ValidationError as refusal:
        stop(refusal.messages[0])
    typer.echo(f"For {'' if known else 'the new user '}{user} ({role_of(user)}), once, within an hour:", err=True)
    typer.echo(link)
