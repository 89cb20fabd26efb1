"""How a store is configured."""

from dataclasses import dataclass, field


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
