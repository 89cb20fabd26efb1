"""The inbox's filters, read from a URL and offered as links."""

from collections.abc import Collection
from typing import Any, NamedTuple

from django import forms
from django.http import HttpRequest

from idadmin.config.stores import configs
from idadmin.findings.inbox import Selection
from idadmin.findings.models import ACTIVE, Status
from idadmin.stores import BadInput, check_text
from idadmin.stores.registry import RULES
from idadmin.web import params

TITLES = {"status": "Status", "severity": "Severity", "safe": "Safe to repair", "store": "Store", "rule": "Rule"}
SINGLE_VALUED = ("prefix", "folder", "since", "author", "after", "before")
TIMES = ("since", "after", "before")
CURSORS = ("page_after", "page_before")  # Here “after” and “before” are filters.
SAFE = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}


class FacetField(forms.MultipleChoiceField):
    """Any number of known values, in any case and with any padding."""

    def __init__(self, known: Collection[str]) -> None:
        super().__init__(choices=[(value, value) for value in known], required=False)
        self.error_messages["invalid_choice"] = f"takes: {', '.join(known)}"

    def to_python(self, value: Any) -> Any:
        return tuple(dict.fromkeys(each.strip().lower() for each in value or () if each))


class FilterForm(forms.Form):
    status = FacetField(Status.values)
    rule = FacetField(RULES)
    severity = FacetField(("error", "warning"))
    safe = FacetField(SAFE)

    def clean_safe(self) -> tuple[bool, ...]:
        return tuple(SAFE[word] for word in self.cleaned_data["safe"])


class FacetLink(NamedTuple):
    label: str
    findings: int
    query: str
    chosen: bool


def get_selection(request: HttpRequest, *also: str) -> Selection:
    """Refuse whatever is not a filter or the view's own parameters `also`: to drop it would widen a batch."""
    _check_names(request, also)
    form = FilterForm(request.GET)
    form.fields["store"] = FacetField(configs())
    for name, errors in form.errors.items():
        raise BadInput(f"The filter “{name}” {errors[0]}.")
    given = form.cleaned_data
    given |= {"status": given["status"] or ACTIVE, "store": given["store"] or tuple(configs())}
    folder = params.text(request, "folder") if "folder" in request.GET else None  # The empty folder is the root.
    given |= {name: params.date(request.GET.get(name, ""), name) for name in TIMES}
    return Selection(
        **given, author=params.text(request, "author").strip(), prefix=params.text(request, "prefix"), folder=folder
    )


def _check_names(request: HttpRequest, also: Collection[str]) -> None:
    known = [*TITLES, *SINGLE_VALUED]
    for name, values in request.GET.lists():
        if name not in known and name not in also:
            raise BadInput(f"There is no filter “{check_text(name, 'filter')}”. The filters are: {', '.join(known)}.")
        if name not in TITLES and len(set(values)) > 1:
            raise BadInput(f"Give “{name}” only once.")


def facet_links(request: HttpRequest, selection: Selection) -> dict[str, list[FacetLink]]:
    """Return each facet's values by its title, as links that choose one, or drop it if it is chosen."""
    counts = selection.facets()
    counts["status"] = {status: counts["status"].get(status, 0) for status in Status.values}
    counts["store"] = {store: counts["store"].get(store, 0) for store in configs()}
    counts["safe"] = {"yes" if safe else "no": count for safe, count in sorted(counts["safe"].items(), reverse=True)}
    return {title: _links(request, facet, counts[facet]) for facet, title in TITLES.items()}


def _links(request: HttpRequest, facet: str, counts: dict[Any, int]) -> list[FacetLink]:
    chosen = [value.strip().lower() for value in request.GET.getlist(facet) if value]
    links = []
    for value, count in (counts | {value: 0 for value in chosen if value not in counts}).items():
        query = request.GET.copy()
        for cursor in CURSORS:
            query.pop(cursor, None)
        query.setlist(facet, [other for other in chosen if other != value] if value in chosen else [value])
        links.append(FacetLink(value, count, query.urlencode(), value in chosen))
    return links
