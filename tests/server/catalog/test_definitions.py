import math
import re

import pytest

from satfolio_models.errors import DataError
from satfolio_server.catalog.members import built_in_members, parse_member
from satfolio_server.catalog.solvers import SOLVERS
from satfolio_server.catalog.transforms import TRANSFORMS
from satfolio_server.configuration.loading import load_settings
from satfolio_server.configuration.settings import Settings
from satfolio_server.engine.bundles import load_bundle
from satfolio_server.engine.roster import Roster
from satfolio_server.errors import SettingsError
from tests.support.portfolios import ranked_portfolio, write_bundle

MISTAKES = [
    ("march", "no solver 'march'"),
    ("circuit", "no solver 'circuit'"),
    ("circuit >", "no solver ''"),
    ("kissat > kissat", "no transform 'kissat'"),
    ("circuit >> kissat", "no transform ''"),
    ("kissat(stable=0", "no solver"),
    ("kissat --stable=0", "no solver"),
    ("kissat(quiet=0)", "kissat has no parameter 'quiet'"),
    ("circuit(leaves=3) > kissat", "it has none"),
    ("kissat(stable=0, stable=0)", "stable is given twice"),
    ("kissat(stable)", "expected a whole number from 0 to 2"),
    ("kissat(stable=3)", "expected a whole number from 0 to 2"),
    ("kissat(stable=0.5)", "expected a whole number"),
    ("probsat(base=nan)", "expected a number from 0 to 20"),
    ("circuit > reencode(leaves=6) > kissat", "from 2 to 5"),
    ("sweep > kissat", "sweep must follow a transform that gives a circuit"),
    ("circuit > reencode > simulation", "simulation must follow a transform that gives a circuit"),
    ("circuit > " * 5 + "kissat", "at most 4 transforms"),
]


@pytest.mark.parametrize(
    ("text", "normal"),
    [
        (" kissat ( ) ", "kissat"),
        ("kissat(stable=1)", "kissat"),
        ("kissat(target = 2,stable=00,)", "kissat(stable=0, target=2)"),
        ("probsat(base=3, polynomial=2.060)", "probsat(base=3.0)"),
        ("circuit>reencode(leaves=4,cuts=3)>glucose", "circuit > reencode(leaves=4) > glucose"),
    ],
)
def test_members_that_do_the_same_have_one_definition(text, normal):
    assert parse_member("m", text).definition == normal and parse_member("m", text) == parse_member("m", normal)


def test_forms_are_the_starts_of_a_definition():
    member = parse_member("m", "circuit > sweep(conflicts=5) > kissat")
    assert member.forms == ("circuit >", "circuit > sweep(conflicts=5) >") and not member.always_answers


@pytest.mark.parametrize(
    "declared",
    [d for d in (*SOLVERS.values(), *TRANSFORMS.values()) if d.parameters],
    ids=lambda declared: declared.name,
)
def test_a_parameter_takes_its_whole_range_and_no_more(declared):
    def parsed(name, value):
        solver = " > kissat" * (declared.name in TRANSFORMS)
        return parse_member("m", f"circuit > {declared.name}({name}={value}){solver}")

    for name, parameter in declared.parameters.items():
        assert parameter.lowest <= parameter.default <= parameter.highest
        for value in (parameter.lowest, parameter.highest):
            assert parse_member("m", parsed(name, value).definition) == parsed(name, value)
        for value in (parameter.lowest - 1, parameter.highest + 1, math.inf):
            with pytest.raises(ValueError, match=f"{name} is"):
                parsed(name, value)


def test_every_name_of_the_first_release_is_still_a_member():
    names = "kissat kissat-sat kissat-unsat kissat-light cadical cadical-factor glucose cryptominisat lookahead"
    assert {*names.split(), "counting", "symmetry", "probsat", "descent", "ddfw", "paws", "planted"} <= {
        *built_in_members()
    }


def configured(tmp_path, text):
    (path := tmp_path / "a.toml").write_text(text)
    return load_settings({"config": path}, {})


@pytest.mark.parametrize(("definition", "message"), MISTAKES)
def test_a_mistake_is_named_in_a_configuration_and_in_a_bundle(tmp_path, definition, message):
    with pytest.raises(SettingsError, match=rf"a\.toml: members\.mine: .*{re.escape(message)}"):
        configured(tmp_path, f'[members]\nmine = "{definition}"')
    portfolio = ranked_portfolio(["kissat", "mine"], definitions={"mine": definition})
    with pytest.raises(DataError, match=f"needs the solver 'mine'; .*{re.escape(message)}"):
        load_bundle(write_bundle(tmp_path / "b", portfolio), Settings())


def test_a_configured_member_may_end_in_a_configured_program(tmp_path):
    text = '[solvers.own]\ncommand = ["true"]\n[members]\nmine = "circuit>own"\nquick = "kissat(stable=0)"'
    members = configured(tmp_path, text).members
    assert (members["mine"].definition, members["mine"].solver) == ("circuit > own", members["own"].solver)
    assert members["quick"].definition == members["kissat-unsat"].definition


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[members]\nkissat = "cadical"', "embedded solver's name"),
        ('[members]\n"circuit >" = "cadical"', "not a plain word"),
        ("[members]\nmine = 3", "write lines such as"),
        ('members = "kissat"', "write lines such as"),
        ('[solvers.own]\ncommand = ["true"]\n[members]\nown = "kissat"', "defined twice"),
        ('[solvers.own]\ncommand = ["true"]\n[members]\nmine = "own(seed=1)"', "no solver"),
    ],
)
def test_other_mistakes_under_members(tmp_path, text, message):
    with pytest.raises(SettingsError, match=message):
        configured(tmp_path, text)


def test_a_bundle_gives_definitions_in_normal_form(tmp_path):
    portfolio = ranked_portfolio(["mine"], definitions={"mine": "circuit>kissat"})
    with pytest.raises(DataError, match="normal form"):
        load_bundle(write_bundle(tmp_path / "b", portfolio), Settings())


def test_a_bundle_is_served_by_its_own_definitions():
    portfolio = ranked_portfolio(["kissat-sat", "symmetry"], definitions={"kissat-sat": "kissat(target=2)"})
    members = Roster(portfolio, Settings().members).members
    assert (members["kissat-sat"].definition, members["symmetry"].definition) == (
        "kissat(target=2)",
        "symmetry > kissat",
    )
