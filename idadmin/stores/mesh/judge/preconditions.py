"""The nodes that must not be repaired, and what the operator can do instead."""

from collections.abc import Iterable

from idadmin.identity.mesh import carries_permissions, is_mirrored, table_of
from idadmin.stores.mesh.judge.stored import KeyState, StoredNode

USE_A_MIGRATION = (
    "Have the portal's maintainers change it in a migration. Do not delete it to start again. A delete in the "
    "application takes everything below the path, a group's memberships, and at a User or Space root the whole schema. "
    "Deleting one key in SQL tells a running portal that the whole node is gone."
)
CREATE_AGAIN = "If it is still wanted, create it again in the application. That also brings back the access it gave."
MIRROR_COPY = "This row is the auth mirror's copy of a node. Repair that node in its own partition."


def refusal(node: StoredNode, states: Iterable[KeyState], *, lift: bool = False) -> str:
    """Say why a node that has or gets one of these states must not be repaired. A lift changes no key, so it may."""
    if node.place.mirrors(node.path):
        return MIRROR_COPY
    advice = USE_A_MIGRATION if node.live else CREATE_AGAIN
    for state in () if lift else states:
        if carries_permissions(node.path, state.type, node.place.table.name if node.live else table_of(node.path)):
            return (
                "This node carries permissions: writing it rebuilds the permission tables, and a changed key can drop "
                f"a grant or a deny. {advice}"
            )
        if is_mirrored(state.type):
            return (
                f"A {state.type} node is mirrored into the auth schema, which would keep a changed key for good. "
                f"{advice}"
            )
    return ""
