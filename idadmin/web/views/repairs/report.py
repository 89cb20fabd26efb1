"""A batch's report: to read, to copy, and as files."""

from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django.utils.http import content_disposition_header
from django.utils.safestring import SafeString
from django.views.decorators.http import require_safe

from idadmin.config.stores import get_store
from idadmin.repairs.report import facts, files, sections
from idadmin.stores import PAGE_SECONDS, BadInput, Store, check_text
from idadmin.web import params
from idadmin.web.render import markup
from idadmin.web.render.page import render_page


@dataclass(frozen=True)
class ReportPage:
    store: Store
    batch: str
    batch_known: bool  # This installation has a page for it.
    lead: str
    sections: list[tuple[str, list[SafeString]]]
    markdown: str


@require_safe
def show_report(request: HttpRequest, name: str, id: str) -> HttpResponse:
    store, wanted = get_store(name), params.text(request, "format").strip().lower()
    if wanted and wanted not in files.FILES:
        raise BadInput(f"A report's format is one of: {', '.join(files.FILES)}.")
    known = facts.gather(store, check_text(id, "id"))
    if file := files.FILES.get(wanted):
        response = HttpResponse(file.write(known, PAGE_SECONDS), content_type=f"{file.content_type}; charset=utf-8")
        response["Content-Disposition"] = content_disposition_header(True, f"{known.id}.{file.suffix}") or ""
        return response
    report = sections.report(known, PAGE_SECONDS)
    shown = [(title, list(map(_as_html, lines))) for title, lines in report.sections]
    page = ReportPage(store, known.id, known.batch is not None, report.lead, shown, files.as_markdown(report))
    return render_page(request, "repairs/report.html", page)


def _as_html(line: sections.Line) -> SafeString:
    return SafeString(sections.written(line, markup.prose, markup.address))
