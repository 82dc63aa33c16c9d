import pytest

from satfolio_server.errors import LimitError, OverloadError
from satfolio_server.runtime import machine
from satfolio_server.runtime.ledger import Ledger


class Sleeper:
    evicted = False

    def evict(self):
        self.evicted = True


def test_the_longest_paused_makes_way_first():
    ledger, old, new = Ledger(total=100, cores=1, worker_limit=60), Sleeper(), Sleeper()
    ledger.pause(old, 30)
    ledger.pause(new, 30)
    ledger.run(Sleeper(), 60)
    assert (old.evicted, new.evicted) == (True, False)
    ledger.grow_file(0, 20)
    assert new.evicted


def test_files_never_take_what_workers_may_need():
    ledger = Ledger(total=100, cores=2, worker_limit=30)
    with pytest.raises(LimitError):
        ledger.grow_file(0, 41)
    ledger.grow_file(0, 30)
    with pytest.raises(OverloadError):
        ledger.grow_file(0, 11)
    ledger.drop_file(30)
    ledger.grow_file(0, 40)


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


def test_a_newcomer_gets_less_memory_rather_than_evict_a_long_run():
    ledger, long_run = Ledger(total=1000 << 20, cores=1, worker_limit=750 << 20), Sleeper()
    ledger.pause(long_run, 600 << 20, preempted=True)
    assert ledger.modest_limit() == 200 << 20
    ledger.run(Sleeper(), ledger.modest_limit())
    assert not long_run.evicted


def test_the_queues_bytes_put_off_an_upload_only_beside_others():
    ledger = Ledger(total=100, cores=1, worker_limit=50, queue_bytes=10)
    ledger.grow_file(0, 20, is_upload=True)
    with pytest.raises(OverloadError):
        ledger.grow_file(0, 1, is_upload=True)
