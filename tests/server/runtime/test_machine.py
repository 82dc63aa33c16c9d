import pytest

from satfolio_server.runtime import machine


@pytest.mark.parametrize(
    "files",
    [
        {"proc/self/cgroup": "0::/pod/box", "sys/fs/cgroup/pod/box/memory.max": "max"}
        | {"sys/fs/cgroup/pod/memory.max": "123456", "sys/fs/cgroup/pod/box/cpu.max": "50000 100000"},
        {"proc/self/cgroup": "4:memory:/box\n3:cpu,cpuacct:/box", "sys/fs/cgroup/cpu/cpu.cfs_quota_us": "100000"}
        | {"sys/fs/cgroup/cpu/cpu.cfs_period_us": "100000", "sys/fs/cgroup/memory/memory.limit_in_bytes": "123456"},
    ],
    ids=["cgroup2", "cgroup1"],
)
def test_a_containers_limits_beat_the_hosts(tmp_path, files):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert (machine.usable_cores(tmp_path), machine.usable_memory(tmp_path)) == (1, 123456)
