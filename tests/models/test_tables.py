from dataclasses import fields

import numpy as np
import pytest

from satfolio_models.errors import DataError
from satfolio_models.tables.aslib_writer import write_aslib
from satfolio_models.tables.loading import load_scenario, with_classes
from satfolio_models.tables.scenario import StepStatus
from tests.support.scenarios import synthetic

ODD_SCENARIO = {
    "description.txt": """
algorithm_cutoff_time: '100'
features_cutoff_time: '?'
number_of_feature_steps: 7
performance_type: [runtime]
feature_steps: {late: {provides: [g], requires: [early]}, early: {provides: [f 1], requires: null}}
""",
    "algorithm_runs.arff": """% a comment
@relation runs
@attribute instance_id string
@Attribute repetition numeric
@ATTRIBUTE algorithm STRING
@attribute PAR10 numeric
@attribute runstatus {ok, timeout, crash}
@Data
'a, b',1,x,0,ok
'a, b',2,x,50,ok
'a, b',1,y,3,crash
"c",1,x,1000,ok
c, 1, y, ?, timeout
""",
    "feature_values.arff": "@attribute instance_id s\n@attribute repetition n\n@attribute g n\n@attribute 'f 1' n\n"
    "@data\nc,1,7,?\n'a, b',1,-512,2\n",
    "feature_runstatus.arff": "@attribute instance_id s\n@attribute repetition n\n@attribute late s\n"
    "@attribute early s\n@data\n'a, b',1,ok,OK\nc,1,timeout,crash\n",
    "ground_truth.arff": "@attribute instance_id s\n@attribute satunsat s\n@data\nc,?\n'a, b',SAT\n",
}
RUNTIMES = "instance,x,y\na,1.5,timeout\nb,1234.5,2000\n"


def folder_with(tmp_path, files):
    for name, text in files.items():
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return tmp_path


def test_aslib_reads_back_whole(tmp_path):
    written = synthetic(30, resumes=True, rough=True)
    write_aslib(written, tmp_path)
    read = load_scenario(tmp_path)
    for field in fields(written):
        expected, found = getattr(written, field.name), getattr(read, field.name)
        if getattr(expected, "dtype", None) == np.float64:
            np.testing.assert_allclose(found, expected, rtol=1e-8)
        else:
            assert np.all(found == expected), field.name


def test_the_oddities_of_published_scenarios(tmp_path):
    scenario = load_scenario(folder_with(tmp_path, ODD_SCENARIO))
    assert (list(scenario.instances), scenario.feature_names) == (["a, b", "c"], ["f 1", "g"])
    assert scenario.solve_time.tolist() == [[0, np.inf], [np.inf, np.inf]]
    assert scenario.unsolved_within[0, 1] == 100 and np.isinf(scenario.fail_time).all()
    assert scenario.gives_values.tolist() == [[True, False], [False, True]]
    assert scenario.step_status[1].tolist() == [StepStatus.CRASH, StepStatus.TIMEOUT]
    assert not scenario.step_cost.any() and list(scenario.answers) == ["SAT", ""]
    costs = ODD_SCENARIO["feature_runstatus.arff"].replace("ok,OK", "?,2").replace("timeout,crash", "5,?")
    assert load_scenario(folder_with(tmp_path, {"feature_costs.arff": costs})).step_cost.tolist() == [[2, 0], [60, 5]]


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("description.txt", "[runtime]", "[solution_quality]", "measure runtime"),
        ("description.txt", "feature_steps: {", "steps: {", "malformed"),
        ("description.txt", "number_of_feature_steps: 7", "satfolio: {format: 9}", "newer"),
        ("algorithm_runs.arff", "c, 1, y, ?, timeout", "c, 1, y", "line 13 has 3 values"),
        ("feature_values.arff", "c,1,7", "c,1,seven", "'seven'"),
    ],
)
def test_broken_scenarios_are_named(tmp_path, name, old, new, message):
    with pytest.raises(DataError, match=message):
        load_scenario(folder_with(tmp_path, ODD_SCENARIO | {name: ODD_SCENARIO[name].replace(old, new)}))


@pytest.mark.parametrize(
    "text",
    [
        RUNTIMES,
        "x,Instance,y\n1.5,a,\n1234.5,b,2000\n",
        RUNTIMES.replace("\n", "\r\n").encode("utf-8-sig"),
        RUNTIMES.replace(",", "\t"),
        RUNTIMES.replace(",", ";").replace(".", ","),
        "sep=;\n" + RUNTIMES.replace(",", ";"),
        "My runs,,\n,,\n" + RUNTIMES.replace("\n", ",,\n\n"),
        ',x,y\n"b", 1.2345E3 ,\na,"1.5",N/A',
    ],
)
def test_plain_tables_as_people_save_them(tmp_path, text):
    scenario = load_scenario(folder_with(tmp_path, {"runtimes.csv": text, "features.csv": "id,f\nb,2\na,?\n"}), 2000)
    assert scenario.solve_time.tolist() == [[1.5, np.inf], [1234.5, np.inf]]
    assert np.isnan(scenario.values[0, 0]) and scenario.values[1, 0] == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('instance,x\na,"1,234"\nb,5\n', "line 2, column 'x': '1,234' is not a plain number"),
        ("instance;x\na;1,5\nb;1.234\n", "not a plain number"),
        ("instance,x\na,3 s\nb,5\n", "no unit"),
        ("a,1\nb,2\n", "header with names"),
        (RUNTIMES + "a,1,1\n", "line 4 has an empty or repeated instance"),
        (RUNTIMES + "Total,1,1\n", "line 4: 'Total' is not in features.csv"),
        (RUNTIMES.encode("utf-16"), "UTF-8"),
        ("", "needs a header"),
    ],
)
def test_ambiguous_tables_are_refused_with_the_cause(tmp_path, text, message):
    with pytest.raises(DataError, match=message):
        load_scenario(folder_with(tmp_path, {"runtimes.csv": text, "features.csv": "id,f\nb,2\na,1\n"}), 2000)


@pytest.mark.parametrize(("basis", "count"), [("both", 6), ("labels", 3), ("answers", 2), ("none", 1)])
def test_classes(tmp_path, basis, count):
    text = "instance,kind\n" + "".join(f"i{row},{'abc'[row % 3]}\n" for row in range(200))
    labels = folder_with(tmp_path, {"labels.csv": text}) / "labels.csv"
    assert len(set(with_classes(synthetic(), basis, labels).classes)) == count


def test_leaving_solvers_out():
    scenario = synthetic()
    fewer = scenario.with_solvers(["s02", "s00"])
    assert fewer.solver_names == ["s00", "s02"] and np.array_equal(fewer.solve_time, scenario.solve_time[:, ::2])
    with pytest.raises(DataError, match="no solver 'absent'"):
        scenario.with_solvers(["absent"])
