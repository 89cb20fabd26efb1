"""What a batch of findings was asked for: which findings, and what the operator has decided for all of them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

import orjson

from idadmin.findings.inbox import Selection
from idadmin.findings.models import ACTIVE
from idadmin.stores import BadInput
from idadmin.stores.types import BATCH_NEEDS
from idadmin.text.phrases import counted, instant

NEWEST, KEPT = "newest", "kept"
CONTENT_SOURCES = {NEWEST: "the newest write", KEPT: "the kept key"}
TIMES = ("since", "after", "before")


@dataclass(frozen=True)
class Terms:
    selection: Selection
    accept: tuple[str, ...] = ()
    content_from: str = ""  # Empty: the newest, but only where that needs no judgement.
    limit: int | None = None
    follow_writes: bool = False

    def __post_init__(self) -> None:
        if unknown := sorted(set(self.accept) - set(BATCH_NEEDS)):
            raise BadInput(f"A batch cannot accept {', '.join(unknown)}. It can accept: {', '.join(BATCH_NEEDS)}.")
        if self.content_from not in ("", *CONTENT_SOURCES):
            raise BadInput(f"A batch takes each node's content from “{NEWEST}” or from “{KEPT}”.")

    @property
    def decides(self) -> bool:
        return bool(self.accept or self.content_from)

    @property
    def words(self) -> str:
        selection = self.selection
        terms = {
            "rule": ", ".join(sorted(selection.rule)),
            "severity": ", ".join(sorted(selection.severity)),
            "prefix": selection.prefix,
            "folder": selection.folder,
            "status": "" if selection.status == ACTIVE else ", ".join(selection.status),
            "changed since": selection.since and f"{selection.since:%F %R}",
            "written by": selection.author,
            "written after": instant(selection.after),
            "written before": instant(selection.before),
            "accepting": ", ".join(sorted(self.accept)),
            "content from": CONTENT_SOURCES.get(self.content_from),
            "at most": self.limit,
            "following": "writes" if self.follow_writes else "",
        }
        return "; ".join([self._picked, *(f"{name} {value}" for name, value in terms.items() if value)])

    @property
    def _picked(self) -> str:
        if self.selection.ids:
            return counted(len(self.selection.ids), "chosen finding")
        if self.selection.safe == (False,):
            return "findings that are not safe"
        return "findings" if self.decides else "safe findings"

    def as_json(self) -> Any:
        return orjson.loads(orjson.dumps(self))

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        selection = _with_tuples(stored["selection"])
        selection |= {name: datetime.fromisoformat(selection[name]) for name in TIMES if selection.get(name)}
        return cls(**_with_tuples(stored) | {"selection": Selection(**selection)})


def _with_tuples(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}
