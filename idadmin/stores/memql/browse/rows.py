"""Conversion of id groups to the rows that pages show."""

from idadmin.identity.memql.ids import short_id
from idadmin.stores.cursors import pack
from idadmin.stores.memql.judge.judge import Case, Judge
from idadmin.stores.memql.judge.stored import State
from idadmin.stores.types.faults import Fault
from idadmin.stores.types.nodes import Row


def rows_of(judge: Judge, case: Case) -> tuple[Row, ...]:
    return tuple(row_of(judge, member, case.faults) for member in case.members)


def row_of(judge: Judge, state: State, faults: tuple[Fault, ...]) -> Row:
    verdict = state.verdict
    return Row(
        place=str(judge.place),
        address=state.id,
        key=(state.id,),
        ref=pack(state.id, state.written, state.partition),
        name=short_id(judge.place.concept, state.id),
        type=state.type,
        version=f"{state.versions:,}{'+' if state.versions == judge.depth.versions else ''}",
        written=state.written,
        author=state.author,
        faults=faults,
        flaw=verdict.span if verdict else None,
    )
