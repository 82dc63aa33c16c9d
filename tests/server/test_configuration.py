import pytest

from satfolio_server.configuration.loading import load_settings
from satfolio_server.configuration.settings import Settings
from satfolio_server.engine.capacity import fit_to_machine
from satfolio_server.errors import SettingsError


def test_the_default_is_loopback():
    assert load_settings({}, {}).listen == "127.0.0.1:50051"


def test_flags_beat_variables_which_beat_the_file(tmp_path):
    text = 'workers = 1\r\nmax-upload = "1G"\r\nmax_timeout = 7\r\nbundle = "own.bundle"\r\n'
    (path := tmp_path / "a.toml").write_text(text, encoding="utf-8-sig")
    environment = {"SATFOLIO_CONFIG": str(path), "SATFOLIO_WORKERS": "2", "SATFOLIO_MAX_UPLOAD": "1.5 MiB"}
    settings = load_settings({"workers": "3"}, environment)
    assert (settings.workers, settings.max_upload, settings.max_timeout) == (3, 3 << 19, 7)
    assert settings.bundle == tmp_path / "own.bundle"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("wrokers = 2", "unknown key 'wrokers'"),
        ("workers = 0", "workers is 0: expected a whole number"),
        ("workers = ", "line 1|end of document"),
        ('[solvers.kissat]\ncommand = ["sh"]', "embedded solver's name"),
        ('[solvers.mine]\ncommand = "sh -c"', r"command \(a list\)"),
        ('[solvers.mine]\ncommand = ["./absent"]', "no executable program './absent'"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    (path := tmp_path / "a.toml").write_text(text)
    with pytest.raises(SettingsError, match=message):
        load_settings({"config": path}, {})


def test_limits_that_cannot_all_be_met_are_lowered():
    capacity = fit_to_machine(Settings(workers=4, memory_limit=1000, memory_total=2000))
    assert capacity.cores * capacity.memory_limit < 2000 and "lowered" in capacity.warnings[0]
