"""Every training method's one declaration. Imports nothing heavy."""

import pkgutil
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Method:
    selector: str
    trainer: str

    def load_selector(self) -> Any:
        return pkgutil.resolve_name(f"satfolio_models.selectors.{self.selector}")

    def load_trainer(self) -> Any:
        """A function from a scenario and a seed to a portfolio."""
        return pkgutil.resolve_name(f"satfolio_models.training.{self.trainer}")


METHODS = {
    "neighbours": Method("neighbours:NeighbourSelector", "neighbours:train"),
    "satzilla": Method("satzilla:SatzillaSelector", "satzilla:train"),
}
DEFAULT_METHOD = "neighbours"
