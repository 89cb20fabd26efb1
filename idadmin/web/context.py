"""What the shell around every page shows."""

from typing import Any

from django.http import HttpRequest

from idadmin.configured import configs


def shell(request: HttpRequest) -> dict[str, Any]:
    section = request.path.split("/")[1]
    return {"shell": {"stores": list(configs().values()), "section": section}}
