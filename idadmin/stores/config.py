"""How a store is configured."""

from dataclasses import dataclass, field

from idadmin.stores.errors import Refused


@dataclass(frozen=True)
class StoreConfig:
    name: str
    url: str = field(repr=False)
    repair_url: str = field(default="", repr=False)
    approval: bool = False
    recipes: str = ""  # The path of a TOML file, for a graph.

    @property
    def writable(self) -> bool:
        return bool(self.repair_url)

    @property
    def read_only_note(self) -> str:
        variable = f"IDADMIN_STORE_{self.name.upper().replace('-', '_')}_REPAIR_URL"
        return "" if self.writable else f"The store {self.name} is read-only. Set {variable} to repair it."

    def require_writable(self) -> None:
        if not self.writable:
            raise Refused(self.read_only_note)
