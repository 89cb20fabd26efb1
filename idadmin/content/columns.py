"""The columns that a version has beside its content. They are masked as content is, and never revealed."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from idadmin.content.differences import Diff, diff
from idadmin.content.masking import Masker
from idadmin.content.partial import parse_start
from idadmin.content.tokens import one_line
from idadmin.content.values import Content, Masked
from idadmin.text.escape import quoted


@dataclass(frozen=True)
class Columns:
    values: Mapping[str, str] = field(default_factory=dict, repr=False, hash=False)  # Each as JSON text.
    secret: bool = False
    fields: frozenset[str] = frozenset()

    def shown(self) -> list[tuple[str, str | None]]:
        """Return each column's name and masked text, which is None for NULL."""
        shown: list[tuple[str, str | None]] = []
        for name in self.values:
            content = self._content([name])
            masked = Masker(content).mask(parse_start(content.text))
            value = next(iter(masked.values())) if isinstance(masked, dict) else masked
            value = value.shown if isinstance(value, Masked) else value
            shown.append((name, value if value is None or isinstance(value, str) else one_line(value)))
        return shown

    def diff(self, other: "Columns") -> Diff | None:
        """Compare the columns that both have: history lacks some of a live row's."""
        shared = [name for name in self.values if name in other.values]
        return diff(self._content(shared), other._content(shared), root="") if shared else None

    def _content(self, names: Collection[str]) -> Content:
        members = ", ".join(f"{quoted(name)}: {self.values[name]}" for name in names)
        return Content(f"{{{members}}}", secret=self.secret, fields=self.fields)
