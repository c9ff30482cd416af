"""Jobs too large for memory, and Ctrl-C, each in a process of its own."""

import signal
import subprocess
import sys
import time

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and signals")

PRELUDE = """
import resource, numpy as np, psutil, scipy.sparse as sp
from scantly import MCF, RMCV, Moments, Tagger
random = np.random.default_rng(0)
def sparse(n_rows, n_features, n_each):
    columns = random.integers(n_features, size=n_rows * n_each)
    parts = (np.ones(len(columns)), columns, np.arange(n_rows + 1) * n_each)
    return sp.csr_matrix(parts, shape=(n_rows, n_features))
"""

UNDER_A_CAP = """
X, few, many = sparse(30_000, 30_000, 8), np.arange(30_000) % 5, np.arange(30_000)
narrow = sparse(30_000, 10, 2)
cap = psutil.Process().memory_info().vms + 1_500_000_000
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
for attempt in [
    lambda: RMCV(solver="primal").fit(X, few),
    lambda: MCF(solver="dual").fit(X, few),
    lambda: Moments().update(X, few),
    lambda: RMCV().fit(narrow, many),
    lambda: MCF().fit(X, many),
    lambda: MCF().fit(narrow, many).decision_function(narrow),
    lambda: Tagger(tree=False).fit(X, many),
]:
    try:
        attempt()
    except MemoryError as error:
        print(error)
print(MCF().fit(X, few).solver_)
print((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) // 1000)
"""


def test_jobs_too_large_for_a_memory_cap_are_refused_before_they_allocate():
    command = [sys.executable, "-c", PRELUDE + UNDER_A_CAP]
    child = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert not child.returncode, child.stderr
    *refusals, solver, megabytes_taken = child.stdout.splitlines()
    remedies = ["'coordinate'", "'coordinate'", "MCF", "Tagger", "Tagger", "top_k", "tree=True"]
    for refusal, remedy in zip(refusals, remedies, strict=True):
        assert "GB of memory" in refusal
        assert remedy in refusal
    assert solver == "coordinate"
    assert int(megabytes_taken) < 500


INTERRUPTED = """
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
model = {model}.fit(sparse(50, 4, 2), np.arange(50) % 2)
X, tags = sparse(40_000, 40_000, 60), np.arange(40_000) % 700
model.set_params({slow})
try:
    print("fitting", flush=True)
    while True:
        model.fit(X, tags)
        print("finished")
except KeyboardInterrupt:
    print("stopped with", model.n_features_in_, "features")
"""


@pytest.mark.parametrize(
    ("model", "slow"),
    [("MCF(solver='coordinate')", "tol=0, max_iter=10**9"), ("Tagger(n_jobs=2)", "cv=30")],
)
def test_ctrl_c_stops_a_long_fit_and_keeps_the_old_model(model, slow):
    command = [sys.executable, "-c", PRELUDE + INTERRUPTED.format(model=model, slow=slow)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        try:
            assert child.stdout.readline() == "fitting\n"
            time.sleep(1)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=60)[0] == "stopped with 4 features\n"
        finally:
            child.kill()
