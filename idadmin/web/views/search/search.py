"""The one search box: nodes in all stores, old ids, and idadmin's own ids."""

import re
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.views.decorators.http import require_safe

from idadmin.config.stores import configs, get_config, get_store
from idadmin.findings.models import Finding
from idadmin.identity.pasted import readings
from idadmin.repairs.models import Batch
from idadmin.stores.base import Store
from idadmin.stores.errors import StoreError
from idadmin.stores.limits import PAGE_SIZE
from idadmin.stores.types.journal import Entry
from idadmin.stores.types.nodes import Fact, Link, Row
from idadmin.web import params
from idadmin.web.middleware import wants_fragment
from idadmin.web.render import links

OWN_ID = re.compile(r"\b(?:finding|plan|undo|batch|prune)-[0-9a-f]{16}\b")
# A store that takes longer is left out of the first response, and the page asks for it again.
PATIENCE_SECONDS = 1.5


@dataclass
class Answer:
    """What one store says."""

    store: str
    pending: bool = False
    rows: list[Row] = field(default_factory=list)
    exact: bool = False
    parsed: str = ""
    facts: list[Fact] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    problem: str = ""
    journal_problem: str = ""


@require_safe
def search(request: HttpRequest) -> HttpResponse:
    sought = params.text(request, "q", "search")
    if not sought:
        return render(request, "search/search.html")
    forms = readings(sought)
    match = OWN_ID.search(forms[-1].lower())
    own_id = match[0] if match else ""
    if wants_fragment(request):
        answer = _ask(get_config(params.text(request, "store")).name, forms, own_id)
        return render(request, "search/answer.html", {"searched": sought, "answer": answer, "settled": answer.exact})

    answers = _ask_all(forms, own_id)
    records = _records(own_id, answers) if own_id else []
    # A node may be called plan-… too, and then both are shown.
    if len(records) == 1 and not any(answer.rows for answer in answers):
        return HttpResponseRedirect(records[0].address)
    context = {"searched": sought, "answers": answers, "own_id": own_id, "records": records}
    return render(request, "search/search.html", context | {"settled": any(answer.exact for answer in answers)})


def _ask_all(forms: list[str], own_id: str) -> list[Answer]:
    pool = ThreadPoolExecutor(len(configs()) or 1)
    asked = {name: pool.submit(_ask, name, forms, own_id) for name in configs()}
    pool.shutdown(wait=False)
    wait(asked.values(), PATIENCE_SECONDS)
    answers = [answer.result() if answer.done() else Answer(name, pending=True) for name, answer in asked.items()]
    return sorted(answers, key=lambda answer: (not answer.exact, not answer.rows, not answer.entries))


def _ask(name: str, forms: list[str], own_id: str) -> Answer:
    answer = Answer(name)
    try:
        store = get_store(name)
        answer.rows = store.search(forms)
        stored = {row.address for row in answer.rows}
        answer.exact = not stored.isdisjoint(forms)
        answer.parsed = next((form for form in forms if form in stored), forms[-1])
        answer.facts = store.parse(answer.parsed)
    except StoreError as error:
        answer.problem = str(error)
        return answer
    try:
        answer.entries = _entries(store, forms, own_id) if store.has_repairs else []
    except StoreError as error:
        answer.journal_problem = str(error)
    return answer


def _entries(store: Store, forms: list[str], own_id: str) -> list[Entry]:
    entries = store.journal.entries
    named = (entries(id=own_id) or entries(batch=own_id, limit=PAGE_SIZE)) if own_id else []
    return named + entries(addresses=forms, limit=PAGE_SIZE)


def _records(own_id: str, answers: list[Answer]) -> list[Link]:
    """The pages of the finding, batch or journal entry with this id."""
    if Finding.objects.filter(id=own_id).exists():
        return [Link("Finding", f"/findings/{own_id}/")]
    if Batch.objects.filter(id=own_id).exists():
        return [Link("Batch", f"/repairs/batches/{own_id}/")]
    return [
        Link(f"Journal of {answer.store}", links.entry_url(answer.store, own_id))
        for answer in answers
        if any(entry.id == own_id for entry in answer.entries)
    ]
