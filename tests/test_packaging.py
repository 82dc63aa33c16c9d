import tomllib
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement
from packaging.tags import Tag

import hatch_build

ROOT = Path(__file__).parents[1]


def glibc(minor, machine="x86_64"):
    return [f"manylinux_2_{older}_{machine}" for older in range(17, minor + 1)]


@pytest.mark.parametrize(
    ("python", "platforms", "expected"),
    [
        ("cp311", glibc(36), {"pycryptosat", "pyosys"}),
        ("cp313", glibc(34, "aarch64"), {"pycryptosat", "pyosys"}),
        ("cp311", glibc(31), {"pyosys"}),
        ("cp314", glibc(41), {"pyosys"}),
        ("cp315", glibc(41), set()),
        ("cp312", glibc(41, "ppc64le"), set()),
        ("cp312", ["musllinux_1_2_x86_64"], set()),
    ],
)
def test_packages_are_required_only_where_they_have_a_wheel(monkeypatch, python, platforms, expected):
    monkeypatch.setattr(hatch_build, "sys_tags", lambda: [Tag(python, python, platform) for platform in platforms])
    config = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["metadata"]["hooks"]["custom"]
    hatch_build.DependenciesHook(str(ROOT), config).update(metadata := {})
    names = {Requirement(text).name for text in metadata["dependencies"]}
    assert "numba" in names and names & {"pycryptosat", "pyosys"} == expected


def test_the_wheel_holds_the_shipped_runs_and_the_licence(tmp_path):
    (path,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    links = list((ROOT / "server/satfolio_server/default-runs").iterdir())
    with zipfile.ZipFile(path) as wheel:
        assert links and all(wheel.read(str(link.relative_to(ROOT / "server"))) == link.read_bytes() for link in links)
        metadata, licence = (
            next(wheel.read(name) for name in wheel.namelist() if name.endswith(end)) for end in ("METADATA", "LICENSE")
        )
    assert b"License-Expression: MIT" in metadata and b"Requires-Dist: numba" in metadata
    assert b"The satfolio authors" in licence
