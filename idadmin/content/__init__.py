"""Renders stored content for pages, downloads and terminals, with secrets masked and numbers as stored."""

from idadmin.content.columns import Columns
from idadmin.content.diff_rows import DiffRow
from idadmin.content.differences import Diff, DiffRun, diff
from idadmin.content.rendering import Line, Rendered, as_json, render
from idadmin.content.tokens import Token
from idadmin.content.values import MASK, Content

__all__ = [
    "MASK",
    "Columns",
    "Content",
    "Diff",
    "DiffRow",
    "DiffRun",
    "Line",
    "Rendered",
    "Token",
    "as_json",
    "diff",
    "render",
]
