"""What holds for every page: errors name their cause, forms keep ids exact, and nothing is cached."""

from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse, HttpResponseBase, QueryDict
from django.utils.cache import add_never_cache_headers, patch_vary_headers
from django.utils.deprecation import MiddlewareMixin
from django_htmx.middleware import HtmxDetails

from idadmin.stores import NotFound, Refused, StoreError
from idadmin.web.render.page import render_page

CARRIED = "carried"
ONLY_FORMS = "This address only takes a form, so nothing was done. Go to the form's page, and send it from there."
ERRORS = ((NotFound, 404, "Not found"), (Refused, 400, "Refused"), (StoreError, 503, "The store cannot be used"))


@dataclass(frozen=True)
class ErrorPage:
    status: int
    heading: str
    message: str


def wants_fragment(request: HttpRequest) -> bool:
    """A history restore comes from htmx too, but needs the whole page."""
    htmx = HtmxDetails(request)
    return bool(htmx) and not htmx.history_restore_request


class DashboardMiddleware(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        """Unpack what a form has carried, so that the state has one plain URL."""
        if request.method != "GET" or CARRIED not in request.GET:
            return None
        query = QueryDict(request.GET[CARRIED], mutable=True)
        for name, values in request.GET.lists():
            query.setlist(name, values)
        del query[CARRIED]
        return HttpResponse(status=302, headers={"Location": f"?{query.urlencode(safe='/:')}"})

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        for kind, status, heading in ERRORS:
            if isinstance(error, kind):
                return show_error(request, status, heading, str(error))
        return None

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        if response.status_code == 405 and request.method == "GET":
            allowed, response = response["Allow"], show_error(request, 405, "This is no page", ONLY_FORMS)
            response["Allow"] = allowed
        patch_vary_headers(response, ["HX-Request"])
        add_never_cache_headers(response)
        return response


def show_error(request: HttpRequest, status: int, heading: str, message: str) -> HttpResponse:
    template = "parts/problem.html" if wants_fragment(request) else "error.html"
    return render_page(request, template, ErrorPage(status, heading, message), status=status)
