"""Renders stored content for pages, downloads and terminals, with secrets masked and numbers as stored."""

from idadmin.content.differences import Diff, DiffRow, DiffRun, diff
from idadmin.content.rendering import Line, Rendered, as_json, render
from idadmin.content.tokens import Token
from idadmin.content.values import MASK, Content

__all__ = ["MASK", "Content", "Diff", "DiffRow", "DiffRun", "Line", "Rendered", "Token", "as_json", "diff", "render"]
