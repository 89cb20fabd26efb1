"""The inbox's filters, read from a URL and offered as links."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django import forms
from django.http import HttpRequest, QueryDict

from idadmin.config.stores import configs
from idadmin.findings.inbox import SAFE, Selection, Writer
from idadmin.findings.models import ACTIVE, Status
from idadmin.findings.sorting import SORTS
from idadmin.stores import BadInput, check_text
from idadmin.stores.registry import RULES
from idadmin.web import params

TITLES = {"status": "Status", "severity": "Severity", "safe": "Safe to repair", "store": "Store", "rule": "Rule"}
SINGLE_VALUED = ("prefix", "folder", "since", "author", "after", "before", "sort")
TIMES = ("since", "after", "before")
CURSORS = ("page_after", "page_before")  # Here “after” and “before” are filters.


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
    sort = FacetField(SORTS)

    def clean_sort(self) -> str:
        return "".join(self.cleaned_data["sort"])

    def clean_safe(self) -> tuple[bool, ...]:
        return tuple(SAFE[word] for word in self.cleaned_data["safe"])


class FacetLink(NamedTuple):
    label: str
    findings: int
    query: str
    chosen: bool


class SortLink(NamedTuple):
    query: str
    order: str  # The present one, as `aria-sort` names it. Empty if the list is not sorted by this column.


class Group(NamedTuple):
    """The findings of one rule and writer, and the filters that give just them."""

    writer: Writer
    query: str


def get_selection(request: HttpRequest, *also: str) -> Selection:
    return read_selection(request.GET, *also)


def read_selection(query: QueryDict, *also: str) -> Selection:
    """Refuse whatever is not a filter or the view's own parameters `also`: to drop it would widen a batch."""
    _check_names(query, also)
    form = FilterForm(query)
    form.fields["store"] = FacetField(configs())
    for name, errors in form.errors.items():
        raise BadInput(f"The filter “{name}” {errors[0]}.")
    given = form.cleaned_data
    given |= {"status": given["status"] or ACTIVE, "store": given["store"] or tuple(configs())}
    given |= {name: params.date(query.get(name, ""), name) for name in TIMES}
    prefix, author, folder = (check_text(query.get(name, ""), name) for name in ("prefix", "author", "folder"))
    # The empty folder is the root.
    return Selection(**given, author=author.strip(), prefix=prefix, folder=folder if "folder" in query else None)


def carried(query: QueryDict, **changed: str | None) -> str:
    """Return the filters as a query string, with some changed or, by None, dropped."""
    kept = {name: values for name, values in query.lists() if name not in CURSORS and (any(values) or name == "folder")}
    return urlencode([pair for pair in (kept | changed).items() if pair[1] is not None], doseq=True)


def groups_of(writers: Iterable[Writer], query: QueryDict) -> list[Group]:
    return [Group(each, carried(query, store=each.store, rule=each.rule, author=each.author)) for each in writers]


def sort_links(query: QueryDict, sort: str) -> dict[str, SortLink]:
    """A column's link goes from its usual order to the reverse, and then to none."""
    links = {}
    for column, usual, reverse in (("author", "author", "-author"), ("time", "-time", "time")):
        order = {column: "ascending", f"-{column}": "descending"}.get(sort, "")
        links[column] = SortLink(carried(query, sort={usual: reverse, reverse: None}.get(sort, usual)), order)
    return links


def _check_names(query: QueryDict, also: Collection[str]) -> None:
    known = [*TITLES, *SINGLE_VALUED]
    for name, values in query.lists():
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
