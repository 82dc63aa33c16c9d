"""What the declarations of solvers and transforms share: a release, parameters with ranges, and perhaps a package."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec


@dataclass(frozen=True)
class Parameter:
    """It takes whole numbers only if its default is one."""

    default: float
    lowest: float
    highest: float

    def parse(self, text: str) -> float:
        kind = "a whole number" if isinstance(self.default, int) else "a number"
        try:
            if self.lowest <= (value := type(self.default)(text)) <= self.highest:
                return value
        except ValueError:
            pass
        raise ValueError(f"expected {kind} from {self.lowest} to {self.highest}")


def switch(default: int) -> Parameter:
    return Parameter(default, 0, 1)


SEED = Parameter(1, 0, 2**31 - 1)


@dataclass(frozen=True)
class Declaration:
    name: str
    """Also the name of the module that implements it."""
    release: str
    """Raise it with any change that makes recorded runs stale. If it is empty, the package's version stands for it."""
    summary: str
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    package: str = ""
    """A package that it needs, and that is not to be had on every platform."""

    @functools.cached_property
    def is_installed(self) -> bool:
        return not self.package or find_spec(self.package) is not None

    def version(self) -> str:
        if self.release:
            return self.release
        import importlib.metadata

        return importlib.metadata.version(self.package)


class Options(dict[str, float]):
    """The parameters that differ from their defaults. Looking up any other gives its default."""

    def __init__(self, declaration: Declaration, values: Mapping[str, float]) -> None:
        super().__init__(values)
        self._parameters = declaration.parameters

    def __missing__(self, name: str) -> float:
        return self._parameters[name].default

    def whole(self, name: str) -> int:
        return int(self[name])
