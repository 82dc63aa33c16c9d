from contextlib import nullcontext
from dataclasses import fields

import arff as liac
import numpy as np
import pytest

from satfolio_models.errors import DataError, DataWarning
from satfolio_models.tables.aslib_writer import write_aslib
from satfolio_models.tables.loading import load_scenario, with_classes
from satfolio_models.tables.scenario import RunStatus, StepStatus
from tests.support.processes import satfolio
from tests.support.scenarios import synthetic

pytestmark = pytest.mark.filterwarnings("error::satfolio_models.errors.DataWarning")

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


def test_liac_arff_reads_what_we_write(tmp_path):
    scenario = synthetic(30, resumes=True, rough=True)
    scenario.instances[:3] = "bob's.cnf", 'a\\b, "c"', "?"
    scenario.run_status[0, 0], scenario.runtime[0, 0] = RunStatus.NOT_APPLICABLE, 0
    write_aslib(scenario, tmp_path)
    tables = {path.stem: liac.loads(path.read_text()) for path in tmp_path.glob("*.arff")}
    assert len(tables) == 7
    for name, table in tables.items():
        assert table["relation"] == f"{name.upper()}_{scenario.name}"
        assert {row[0] for row in table["data"]} == set(scenario.instances)
    assert tables["algorithm_runs"]["data"][0] == ["bob's.cnf", 1, "s00", scenario.cutoff, "not_applicable"]
    assert load_scenario(tmp_path).unsolved_within[0, 0] == 0


def test_columns_are_found_by_name(tmp_path):
    write_aslib(synthetic(30), tmp_path)
    expected = load_scenario(tmp_path)
    for path in tmp_path.glob("*.arff"):
        table = liac.loads(path.read_text())
        table["attributes"] = [("memory", "NUMERIC"), *reversed(table["attributes"])]
        table["data"] = [[1, *reversed(row)] for row in table["data"]]
        path.write_text(liac.dumps(table).replace("runtime", "cpu"))
    description = (tmp_path / "description.txt").read_text().replace("measures:\n- runtime", "measures: [memory, cpu]")
    (tmp_path / "description.txt").write_text(description.replace("type:\n", "type:\n- solution_quality\n"))
    with pytest.warns(DataWarning, match="only 'cpu' is used"):
        found = load_scenario(tmp_path)
    for name in ("instances", "runtime", "run_status", "values", "step_cost", "step_status", "answers", "folds"):
        np.testing.assert_array_equal(getattr(found, name), getattr(expected, name), name)


def test_a_nominal_feature_is_numbered(tmp_path):
    values = ODD_SCENARIO["feature_values.arff"].replace("g n", "g {low, high}").replace("7", "high")
    assert load_scenario(folder_with(tmp_path, ODD_SCENARIO | {"feature_values.arff": values})).values[1, 1] == 1


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("algorithm_runs.arff", "c, 1, y, ?, timeout", "", "1 runs are missing or lack a runtime, such as y on 'c'"),
        ("algorithm_runs.arff", "?, timeout", "?, ok", "1 runs are missing or lack a runtime"),
        ("algorithm_runs.arff", "@Data", "@Data\n'a, b',2,x,50,ok", "only first repetitions"),
        ("description.txt", "number_of_feature_steps: 7", "algorithms_stochastic: z", "no run of z"),
        ("feature_values.arff", "c,1,7,?", "", "nothing on 1 of the 2 instances, such as 'c'"),
        ("feature_runstatus.arff", "@data", "@data\nd,1,ok,ok", "names 1 instances that have no runs, such as 'd'"),
    ],
)
def test_a_scenario_that_matches_in_part_gets_a_warning(tmp_path, name, old, new, message):
    with pytest.warns(DataWarning, match=message):
        scenario = load_scenario(folder_with(tmp_path, ODD_SCENARIO | {name: ODD_SCENARIO[name].replace(old, new)}))
    assert scenario.solve_time.tolist() == [[0, np.inf], [np.inf, np.inf]]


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
        ("algorithm_runs.arff", "c, 1, y, ?, timeout", "c, 1, y", "line 12 has 3 values"),
        ("algorithm_runs.arff", "c, 1, y", "c, 1, x", "lines 11 and 12 are both for c and x"),
        ("algorithm_runs.arff", "?, timeout", "?, time", "line 12, attribute 'runstatus': expected one of"),
        ("algorithm_runs.arff", "PAR10", "memory", "no attribute 'runtime'"),
        ("feature_values.arff", "c,1,7,?\n'a, b'", "d,1,7,?\ne", "names none of the instances"),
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
        ",instance,x,y\n0,a,1.5,\n7,b,1234.5,2000.0\n",
        '"","cnf","x","y"\n"1","a",1.5,NA\n"2","b",1234.5,2000\n',
        '"instance","x","y"\n"1","a",1.5,NA\n"2","b",1234.5,2000\n',
        ",Unnamed: 0,x,y,instance\n0,0,1.5,TO,a\n1,1,1234.5,,b\n",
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
        (RUNTIMES[:-8], "line 3 has 2 cells, but the header has 3"),
        ("id,x\na,1,5\nb,2,5\n", "line 2 has 3 cells"),
        ('instance,x\na,"1\nb,2\n', "unclosed quote"),
    ],
)
def test_ambiguous_tables_are_refused_with_the_cause(tmp_path, text, message):
    with pytest.raises(DataError, match=message):
        load_scenario(folder_with(tmp_path, {"runtimes.csv": text, "features.csv": "id,f\nb,2\na,1\n"}), 2000)


@pytest.mark.parametrize(("basis", "count"), [("both", 6), ("labels", 3), ("answers", 2), ("none", 1)])
def test_classes(tmp_path, basis, count):
    text = "instance,kind\n" + "".join(f"i{row},{'abc'[row % 3]}\n" for row in range(200))
    labels = folder_with(tmp_path, {"labels.csv": text}) / "labels.csv"
    with pytest.warns(DataWarning, match="not used") if basis in ("answers", "none") else nullcontext():
        assert len(set(with_classes(synthetic(), basis, labels).classes)) == count


@pytest.mark.parametrize(
    ("runtimes", "features", "message"),
    [
        (",x,y\n0,1,2\n1,3,4\n", ",f\n0,5\n1,6\n", "no column of names"),
        ("id,x,y\nA,1,2\nTotal,3,4\n", "id,f\nA,5\nTotal,6\n", "line 3 looks like a summary"),
        ("id,x,y\na,1,2\nb,3,4\n", "id,f,g\na,5,\nb,6,\n", "the column 'g' is empty"),
    ],
)
def test_doubtful_tables_are_read_with_a_warning(tmp_path, runtimes, features, message):
    tables = {"runtimes.csv": runtimes, "features.csv": features}
    with pytest.warns(DataWarning, match=message):
        assert load_scenario(folder_with(tmp_path, tables), 10).runtime.tolist() == [[1, 2], [3, 4]]


def test_the_command_warns_of_labels_that_match_in_part(tmp_path):
    write_aslib(synthetic(12), tmp_path)
    labels = folder_with(tmp_path, {"labels.csv": ",name,kind\n0,i0,a\n1,i1,b\n2,i2,NA\n"}) / "labels.csv"
    done = satfolio("evaluate", tmp_path, "--labels", labels, "--method", "satzilla")
    assert done.stderr == f"satfolio: warning: {labels} has nothing on 10 of the 12 instances, such as 'i2'\n"


def test_leaving_solvers_out():
    scenario = synthetic()
    fewer = scenario.with_solvers(["s02", "s00"])
    assert fewer.solver_names == ["s00", "s02"] and np.array_equal(fewer.solve_time, scenario.solve_time[:, ::2])
    with pytest.raises(DataError, match="no solver 'absent'"):
        scenario.with_solvers(["absent"])
