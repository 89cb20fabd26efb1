"""Renders a template with a typed context."""

from typing import TYPE_CHECKING

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

if TYPE_CHECKING:
    from _typeshed import DataclassInstance


def render_page(
    request: HttpRequest, template: str, context: "DataclassInstance", *, status: int = 200
) -> HttpResponse:
    """Render `template` with the public fields and properties of a dataclass, each read once, as its variables."""
    variables = {name: getattr(context, name) for name in dir(context) if not name.startswith("_")}
    return render(request, template, variables, status=status)
