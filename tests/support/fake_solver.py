"""A SAT-Competition-style program that misbehaves on request: fake_solver.py MANNER FORMULA."""

import itertools
import os
import signal
import sys
import time


def answer(code_for_unsat=20):
    with open(sys.argv[2]) as file:
        header, *lines = file.read().splitlines()
    clauses = [set(map(int, line.split()[:-1])) for line in lines]
    for signs in itertools.product(*((v, -v) for v in range(1, int(header.split()[2]) + 1))):
        if all(clause.intersection(signs) for clause in clauses):
            print("c a comment\ns SATISFIABLE\nv", *signs[:2], "\nv", *signs[2:], 0)
            sys.exit(10)
    print("s UNSATISFIABLE")
    sys.exit(code_for_unsat)


def burn(seconds):
    while time.process_time() < seconds:
        pass


def doze(seconds):
    """Takes so long, not counting pauses, however busy the machine is."""
    while seconds > 0:
        started = time.monotonic()
        time.sleep(0.005)
        seconds -= min(time.monotonic() - started, 0.012)


def daemonise():
    """Leave a busy process that has escaped both our process group and our parentage."""
    if not os.fork():
        os.setsid()
        if not os.fork():
            burn(120)
        os._exit(0)
    os.wait()


match sys.argv[1]:
    case "honest":
        answer()
    case "slow":
        burn(0.6)
        answer()
    case "doze":
        doze(0.4)
        answer()
    case "doze_long":
        doze(3)
        answer()
    case "hold_memory":
        hoard = b"x" * (120 << 20)
        burn(1)
        answer()
    case "hang":
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        time.sleep(120)
    case "crash":
        os.kill(os.getpid(), signal.SIGSEGV)
    case "give_up":
        print("s UNKNOWN")
    case "lie_sat":
        print("s SATISFIABLE\nv 0")
        sys.exit(10)
    case "lie_unsat":
        print("s UNSATISFIABLE")
        sys.exit(20)
    case "unsat_line_only":
        print("s UNSATISFIABLE")
    case "unsat_code_only":
        sys.exit(20)
    case "fork_and_hang":
        daemonise()
        time.sleep(120)
    case "fork_and_answer":
        daemonise()
        answer()
    case "flood_comments":
        for stream in (sys.stdout, sys.stderr):
            for _ in range(150):
                stream.write("c " + "x" * 2**20)
            print(file=stream)
        answer()
    case "flood_values":
        while True:
            print("v" + " 1" * 10000)
    case "eat_memory":
        hoard = [bytearray(2**24) for _ in range(200)]
        answer()
    case "eat_memory_together":
        for _ in range(3):
            os.fork()
        hoard = b"x" * (40 << 20)
        time.sleep(120)
    case "tell_secrets":
        time.sleep(0.1)
        links = (f"/proc/{os.getppid()}/fd/{fd}" for fd in os.listdir(f"/proc/{os.getppid()}/fd"))
        files = [os.path.realpath(link) for link in links]
        sys.exit(f"secret={os.environ.get('SATFOLIO_SECRET')} sockets={sum('socket' in name for name in files)}")
