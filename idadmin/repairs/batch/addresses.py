"""The addresses that an item of a batch, or of its undo, may change."""

from collections.abc import Collection, Iterable


class Addresses:
    def __init__(self, nodes: Iterable[Collection[str]]) -> None:
        """Each of the batch's `nodes` is given as its addresses before and after its repair."""
        self._of_node = {address: node for node in nodes for address in node}

    def changed_by(self, node: Collection[str], referrers: Collection[str]) -> set[str]:
        """A referrer that is in the batch too may be under its old id or its new one by now."""
        return {*node, *referrers}.union(*(self._of_node.get(address, ()) for address in referrers))
