"""What the shell around every page shows."""

from functools import partial
from typing import Any

from django.http import HttpRequest

from idadmin.config.stores import configs
from idadmin.findings.inbox import unresolved_count


def shell(request: HttpRequest) -> dict[str, Any]:
    section = request.path.split("/")[1]
    # The count is passed uncalled, so that a fragment does not pay for it.
    unresolved = partial(unresolved_count, *configs())
    return {"shell": {"stores": list(configs().values()), "section": section, "unresolved": unresolved}}
