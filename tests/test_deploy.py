"""The settings that the Dockerfile and deploy/ give are ones that the daemon takes."""

import json
import re
from pathlib import Path

import pytest
import yaml

from satfolio_server.cli.arguments import build_parser
from satfolio_server.configuration.loading import load_settings
from satfolio_server.configuration.settings import DECLARATIONS, variable_name
from satfolio_server.errors import SettingsError
from satfolio_server.service.access import Access

ROOT = Path(__file__).parents[1]
DOCKERFILE = (ROOT / "Dockerfile").read_text()
IMAGE = dict(re.findall(r"(SATFOLIO_\w+)=(\S+)", DOCKERFILE))


def accepted(variables, folder):
    assert (IMAGE | variables).keys() <= set(map(variable_name, DECLARATIONS))
    (callers := folder / "callers.toml").write_text('[ci]\ntoken = "0123456789abcdef"')
    Access(load_settings({"callers": callers}, IMAGE | variables))
    return load_settings({}, IMAGE | variables)


def test_the_image_needs_credentials_or_consent():
    with pytest.raises(SettingsError, match="allow-anonymous"):
        Access(load_settings({}, IMAGE))
    Access(load_settings({"allow_anonymous": True}, IMAGE))


def test_the_image_checks_health_where_it_is_served():
    _, *words = json.loads(re.search(r"HEALTHCHECK .* CMD (.*)", DOCKERFILE)[1])
    assert build_parser().parse_args(words).server == load_settings({}, IMAGE).health_listen


def test_compose(tmp_path):
    for service in yaml.safe_load((ROOT / "deploy/compose.yaml").read_text())["services"].values():
        settings = accepted(service["environment"], tmp_path)
        mounted = {Path("/run/secrets", name) for name in service["secrets"]}
        assert {settings.tls_cert, settings.tls_key, settings.callers} == mounted
        assert service["volumes"][0].endswith(f":{settings.state_dir}")
        assert int(service["stop_grace_period"].removesuffix("s")) > settings.drain_timeout


def test_kubernetes(tmp_path):
    _, replicas, _ = yaml.safe_load_all((ROOT / "deploy/kubernetes.yaml").read_text())
    (container,) = (pod := replicas["spec"]["template"]["spec"])["containers"]
    settings = accepted({variable["name"]: variable["value"] for variable in container["env"]}, tmp_path)
    folders = {settings.state_dir, settings.tls_cert.parent, settings.tls_key.parent, settings.callers.parent}
    assert folders == {Path(mount["mountPath"]) for mount in container["volumeMounts"]}
    addresses = [f"0.0.0.0:{port['containerPort']}" for port in container["ports"]]
    assert addresses == [settings.listen, settings.health_listen, settings.metrics_listen]
    for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
        assert f"0.0.0.0:{container[probe]['grpc']['port']}" == settings.health_listen
    assert pod["terminationGracePeriodSeconds"] > settings.drain_timeout


def test_the_variables_of_a_kubernetes_service_do_no_harm():
    links = {"SATFOLIO_PORT": "tcp://10.0.0.1:50051", "SATFOLIO_SERVICE_HOST": "10.0.0.1"}
    assert load_settings({}, IMAGE | links) == load_settings({}, IMAGE)


def test_the_build_context_holds_what_the_packages_link_to():
    patterns = re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    kept = [path for pattern in patterns for path in ROOT.glob(pattern)]
    assert {ROOT / "hatch_build.py", ROOT / "LICENSE"} <= set(kept)
    for link in (path for folder in kept for path in folder.rglob("*") if path.is_symlink()):
        assert any(link.resolve().is_relative_to(path.resolve()) for path in kept), link
