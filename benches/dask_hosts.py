"""Tagger and Classifier on a Dask cluster that loses a worker, beside the same fits in memory.

The client, the scheduler and two workers each have a network namespace, so it needs root. The
workers load their own partitions. The one that runs the fit is killed three seconds into it.
"""

import json
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from itertools import chain
from typing import Any, NamedTuple

import dask
import numpy as np
from distributed import Client, WorkerPlugin

import scantly
from data import partitions
from measure import hosts
from measure.processes import peak_bytes
from options import add_choice, parser_for
from report.tables import print_table

_SECONDS_TO_LIVE = 3


class Case(NamedTuple):
    model: type
    load: Callable[[int], partitions.Part]
    n_parts: int


CASES = {
    "Cooking": Case(scantly.Tagger, partitions.cooking_part, partitions.N_PUBLIC_PARTS),
    "Banking77": Case(scantly.Classifier, partitions.banking_part, partitions.N_PUBLIC_PARTS),
    "texts": Case(scantly.Tagger, partitions.text_part, 6),
    "texts×10": Case(scantly.Tagger, partitions.text_part, 60),
    "vectors": Case(scantly.Classifier, partitions.vector_part, 4),
    "vectors×10": Case(scantly.Classifier, partitions.vector_part, 40),
}


class Announcer(WorkerPlugin):
    """Tells the client when a fit starts."""

    def setup(self, worker: Any) -> None:
        self.worker = worker

    def transition(self, key: Any, start: str, finish: str, **more: Any) -> None:
        if finish == "executing" and "_task" in str(key):
            self.worker.log_event("fit", self.worker.address)


def _lose_the_fitting_worker(client: Client) -> None:
    pids, heard = client.run(os.getpid), []

    def stop(event: tuple[float, str]) -> None:
        heard.append(event)
        if len(heard) == 1:
            threading.Timer(_SECONDS_TO_LIVE, os.kill, (pids[event[1]], signal.SIGKILL)).start()

    client.subscribe_topic("fit", stop)
    client.register_plugin(Announcer())


def _figures(case: Case, model: Any) -> list[float]:
    peak, size = peak_bytes(), len(pickle.dumps(model))
    return [100 * model.score(*case.load(partitions.TEST)), peak / 1e6, size / 1e6]


def on_cluster(case: Case) -> list[float]:
    X, y = zip(*map(dask.delayed(case.load, nout=2), range(case.n_parts)), strict=True)
    with Client(hosts.SCHEDULER, timeout=120) as client:
        client.wait_for_workers(2)
        _lose_the_fitting_worker(client)
        model = scantly.distributed.fit(case.model(), X, y, client=client)
        return [*_figures(case, model), 2 - len(client.nthreads())]


def in_memory(case: Case) -> list[float]:
    X, y = (
        list(chain(*parts)) if isinstance(parts[0], list) else np.concatenate(parts)
        for parts in zip(*map(case.load, range(case.n_parts)), strict=True)
    )
    return [*_figures(case, case.model().fit(X, y)), len(y)]


def _as_client(way: Callable[[Case], list[float]], name: str) -> list[float]:
    code = f"import dask_hosts as b; b.report(b.{way.__name__}, {name!r})"
    with hosts.python_on("client", "-c", code, output=subprocess.PIPE) as client:
        return json.loads(client.communicate()[0])


def report(way: Callable[[Case], list[float]], name: str) -> None:
    json.dump(way(CASES[name]), sys.stdout)


def _row(name: str) -> list[str]:
    with hosts.cluster():
        quality, peak, size, n_lost = _as_client(on_cluster, name)
    quality_here, peak_here, _, n_rows = _as_client(in_memory, name)
    both = [f"{quality:.2f} / {quality_here:.2f}", f"{peak:,.0f} / {peak_here:,.0f}"]
    return [name, CASES[name].model.__name__, f"{n_rows:,}", str(n_lost), *both, f"{size:.0f}"]


def main() -> None:
    parser = parser_for(__doc__)
    add_choice(parser, "--sets", CASES)
    names = parser.parse_args().sets
    header = ["data", "model", "rows", "workers lost", "quality", "client's peak MB", "model MB"]
    # The namespaces cannot download the encoder, and Classifier would go on without it.
    scantly.Encoder().transform([""])
    with hosts.network():
        print_table("On the cluster / in memory", header, map(_row, names))


if __name__ == "__main__":
    main()
