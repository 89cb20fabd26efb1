"""Where a link can take somebody back to after a request, which may have been a form's."""

from django.http import HttpRequest
from django.utils.http import url_has_allowed_host_and_scheme


def own_url(request: HttpRequest, url: str) -> str:
    """Return the URL if it is one of this site's, and else nothing."""
    return url if url_has_allowed_host_and_scheme(url, request.get_host()) and "/" in url else ""


def retry_url(request: HttpRequest) -> str:
    """Return the page itself, or the page that the form was on: a form's own address may take no GET."""
    if request.method in ("GET", "HEAD"):
        return request.get_full_path()
    return own_url(request, request.headers.get("Referer", ""))
