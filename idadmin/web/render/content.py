"""Rendered content as HTML. A payload can have 50,000 lines, too many for a template loop."""

from html import escape

from django.utils.safestring import SafeString

from idadmin.content import DiffRun, Rendered, Token


def content_lines(rendered: Rendered) -> SafeString:
    return SafeString("\n".join([line.indent + "".join(map(_token, line.tokens)) for line in rendered.lines]))


def diff_rows(run: DiffRun) -> SafeString:
    return SafeString(
        "".join(
            f'<tr class="{change}"><th scope="row">{_path(path)}</th>{_side("left", left)}{_side("right", right)}</tr>'
            for change, path, left, right in run.rows
        )
    )


def _path(path: str) -> str:
    return escape(path).replace(".", "<wbr>.").replace("$<wbr>", "$")


def _side(side: str, token: Token | None) -> str:
    return f'<td class="{side}">{_token(token)}</td>' if token else '<td class="absent">absent</td>'


def _token(token: Token) -> str:
    text = escape(token.text, quote=False)
    return text if token.kind == "punctuation" else f'<bdi class="t-{token.kind}">{text}</bdi>'
