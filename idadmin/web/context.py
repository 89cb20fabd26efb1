"""What the shell around every page shows."""

from typing import Any

from django.http import HttpRequest

from idadmin.configured import configs
from idadmin.findings.inbox import unresolved_count


def shell(request: HttpRequest) -> dict[str, Any]:
    section = request.path.split("/")[1]
    # The count is passed uncalled, so that a fragment does not pay for it.
    return {"shell": {"stores": list(configs().values()), "section": section, "unresolved": unresolved_count}}
