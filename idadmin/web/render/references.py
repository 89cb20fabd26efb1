"""The references of a page's content: what each leads to, and its link."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from idadmin.stores import LINK_LOOKUPS, Store, StoreError
from idadmin.stores.types import Link, Lookup, Presence
from idadmin.web.render import links


class Mark(NamedTuple):
    label: str
    style: str
    meaning: str


MARKS: dict[Presence, Mark] = {
    "missing": Mark("not found", "error", "Nothing is stored at exactly this address."),
    "deleted": Mark("deleted", "warning", "The node at this address is deleted."),
    "folder": Mark("folder", "", "This folder has no node of its own."),
    "unchecked": Mark("not checked", "", "idadmin has not checked whether a node is at this address."),
}


class NamedAddress(NamedTuple):
    field: str
    address: str
    url: str
    mark: Mark | None


@dataclass(frozen=True)
class NamedAddresses:
    each: Sequence[NamedAddress] = ()
    unread: Sequence[str] = ()

    @property
    def listed(self) -> Sequence[NamedAddress]:
        return self.each[:LINK_LOOKUPS]

    @property
    def unlisted(self) -> int:
        return len(self.each) - len(self.listed)


def named_addresses(
    store: Store, own: Collection[str], strings: Iterable[tuple[str, str]], known: Sequence[Link] = ()
) -> NamedAddresses:
    """Look up a content's unmasked strings, each with its field, together with links that are known to be addresses."""
    fields = dict.fromkeys([*known, *(Link(field or "content", text) for field, text in strings if text not in own)])
    try:
        lookup = store.look_up([link.address for link in fields])
    except StoreError as error:
        lookup = Lookup(unread=(f"The references could not be looked up. {error}",))
    presences: dict[str, Presence] = {link.address: "node" for link in known}
    presences |= lookup.found
    named = [_named(store, link, presences[link.address]) for link in fields if link.address in presences]
    return NamedAddresses(named, lookup.unread)


def _named(store: Store, link: Link, presence: Presence) -> NamedAddress:
    url = (links.browse_url if presence == "folder" else links.node_url)(store, link.address)
    return NamedAddress(link.label, link.address, url, MARKS.get(presence))
