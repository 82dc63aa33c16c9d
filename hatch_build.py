"""Requires some packages only where they have a wheel, since building them takes a C++ toolchain and a long time.

An environment marker cannot see the C library, so this hook looks at the machine that builds satfolio. Under
`pip install .`, that is the machine that will run it. The dependencies themselves are listed in pyproject.toml.
"""

from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.tags import sys_tags


class DependenciesHook(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        usable = {str(tag) for tag in sys_tags()}
        metadata["dependencies"] = self.config["everywhere"] + [
            package["requirement"]
            for package in self.config["where-built"]
            if any(
                f"{python}-{package['platform']}_{machine}" in usable
                for python in package["pythons"]
                for machine in package["machines"]
            )
        ]
