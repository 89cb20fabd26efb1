"""Rendered content as HTML. A payload can have 50,000 lines, too many for a template loop."""

from collections.abc import Mapping, Sequence
from html import escape

from django.utils.safestring import SafeString

from idadmin.content import DiffRun, Rendered, Token
from idadmin.content.tokens import token_of
from idadmin.web.render.references import NamedAddress


def content_lines(
    rendered: Rendered, named: Sequence[NamedAddress] = (), buttons: Mapping[int, str] | None = None
) -> SafeString:
    links = {token_of(each.address): _link(each) for each in named}
    draw = (lambda token: links.get(token) or _token(token)) if links else _token
    lines = [line.indent + "".join(map(draw, line.tokens)) for line in rendered.lines]
    for number, button in (buttons or {}).items():
        lines[number] += button
    return SafeString("\n".join(lines))


def diff_rows(run: DiffRun) -> SafeString:
    return SafeString(
        "".join(
            f'<tr class="{change}"><th scope="row">{_path(path)}</th>{_side("left", left)}{_side("right", right)}</tr>'
            for change, path, left, right in run.rows
        )
    )


def _link(named: NamedAddress) -> str:
    """The style sheet draws the mark, so that it is not copied with the content."""
    mark = named.mark
    marked = f' class="{mark.style}" data-mark="{mark.label}" title="{mark.meaning}"' if mark else ""
    return f'<a href="{escape(named.url)}"{marked}>{_token(token_of(named.address))}</a>'


def _path(path: str) -> str:
    return escape(path).replace(".", "<wbr>.").replace("$<wbr>", "$")


def _side(side: str, token: Token | None) -> str:
    return f'<td class="{side}">{_token(token)}</td>' if token else '<td class="absent">absent</td>'


def _token(token: Token) -> str:
    text = escape(token.text, quote=False)
    return text if token.kind == "punctuation" else f'<bdi class="t-{token.kind}">{text}</bdi>'
