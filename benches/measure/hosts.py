"""A Dask cluster of several hosts on one machine. It needs root and iproute2.

Each host is a network namespace. A bridge joins them to one another, and to nothing else.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from measure.processes import child_environment

SCHEDULER = "tcp://10.77.0.1:8786"
_HOSTS = ("scheduler", "client", "worker1", "worker2")


def _name(host: str) -> str:
    return f"scantly-{os.getpid()}-{host}"


def _ip(command: str) -> None:
    subprocess.run(["ip", *command.split()], check=True)


@contextmanager
def network() -> Iterator[None]:
    hub = _name("bridge")
    with ExitStack() as made:
        for name in [hub, *map(_name, _HOSTS)]:
            _ip(f"netns add {name}")
            made.callback(_ip, f"netns delete {name}")
        _ip(f"-n {hub} link add hub up type bridge")
        for number, name in enumerate(map(_name, _HOSTS), 1):
            _ip(f"-n {hub} link add port{number} type veth peer name eth0 netns {name}")
            _ip(f"-n {hub} link set port{number} master hub up")
            _ip(f"-n {name} address add 10.77.0.{number}/24 dev eth0")
            _ip(f"-n {name} link set eth0 up")
            _ip(f"-n {name} link set lo up")
        yield


@contextmanager
def python_on(
    host: str, *arguments: str, output: int = subprocess.DEVNULL
) -> Iterator[subprocess.Popen]:
    command = ["ip", "netns", "exec", _name(host), sys.executable, *arguments]
    # The hosts reach no hub, so an encoder must have been downloaded before.
    settings = child_environment(1) | {"HF_HUB_OFFLINE": "1"}
    errors = None if host == "client" else output
    with subprocess.Popen(command, env=settings, stdout=output, stderr=errors) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def cluster() -> Iterator[None]:
    """Within `network`: a scheduler, and two workers of one thread that nothing restarts."""
    shared = ("--interface", "eth0", "--no-dashboard")
    with ExitStack() as running:
        running.enter_context(python_on("scheduler", "-m", "dask", "scheduler", *shared))
        for host in _HOSTS[2:]:
            worker = ("worker", SCHEDULER, "--nthreads", "1", "--no-nanny", "--memory-limit", "0")
            running.enter_context(python_on(host, "-m", "dask", *worker, *shared))
        yield
