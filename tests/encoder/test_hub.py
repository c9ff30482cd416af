"""Downloads, and their absence, against a hub on the loopback interface."""

import hashlib
import json
import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from scantly import Encoder

COMMIT = "0123456789" * 4

# The hub's client reads its variables as it is imported, so each case needs a process.
CLIENT = """
import dataclasses, json, sys, time, warnings
from scantly._encoder import EncoderUnavailable, reopen, resolve
for name in sys.argv[1:]:
    start = time.monotonic()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            encoder = resolve(name, 1, False)
            result = encoder and dataclasses.asdict(reopen(encoder.identity).identity)
        except EncoderUnavailable as error:
            result = str(error)
    said = [str(one.message) for one in caught if "encoder" in str(one.message)]
    print(json.dumps({"result": result, "warnings": said, "seconds": time.monotonic() - start}))
"""


class Hub(BaseHTTPRequestHandler):
    """Serves one folder as ours/toy."""

    def do_GET(self):
        folder, path = self.server.folder, self.path.partition("?")[0]
        self.server.requests.append(path)
        names = [file.relative_to(folder).as_posix() for file in folder.rglob("*.*")]
        name = path.split("/", 5)[-1]
        status, body = 404, b""
        if path.startswith("/api/models/ours/toy"):
            siblings = [{"rfilename": name} for name in names]
            status = 200
            body = json.dumps({"id": "ours/toy", "sha": COMMIT, "siblings": siblings}).encode()
        elif path.startswith("/ours/toy/resolve/") and name in set(names) - self.server.withheld:
            status, body = 200, (folder / name).read_bytes()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        if status == 200:
            self.send_header("ETag", f'"{hashlib.sha256(body).hexdigest()}"')
            self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(toy):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.folder, server.requests, server.withheld = toy, [], set()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def ask(tmp_path):
    def run(port, *names):
        variables = {key: value for key, value in os.environ.items() if not key.startswith("HF_")}
        variables |= {
            "HF_ENDPOINT": f"http://127.0.0.1:{port}",
            "HF_HOME": str(tmp_path / "hub"),
            "HF_HUB_ETAG_TIMEOUT": "100000",
            "no_proxy": "127.0.0.1",
        }
        command = [sys.executable, "-c", CLIENT, *names]
        ended = subprocess.run(command, env=variables, capture_output=True, timeout=120)
        assert not ended.returncode, ended.stderr.decode()
        return [json.loads(line) for line in ended.stdout.splitlines()]

    return run


def test_a_download_is_resumed_and_then_needs_no_connection(toy, hub, ask):
    (toy / "modeling.py").write_text("print('code')")
    (toy / "pytorch_model.bin").write_text("a pickle")
    hub.withheld = {"sentence_bert_config.json"}
    broken, absent = ask(hub.server_port, "ours/toy", "ours/absent")
    assert "ours/toy" in broken["result"]
    assert "no such model" in absent["result"]

    hub.withheld = set()
    [whole] = ask(hub.server_port, "ours/toy")
    in_folder = vars(Encoder(toy).identity)
    assert whole["result"] == in_folder | {"name": "ours/toy", "revision": COMMIT}
    assert not [path for path in hub.requests if path.endswith((".py", ".bin"))]

    hub.requests.clear()
    again = ask(hub.server_port, "ours/toy", f"ours/toy@{COMMIT}")
    assert [one["result"] for one in again] == [whole["result"]] * 2
    assert not hub.requests


@pytest.mark.parametrize("network", ["refuses", "hangs"])
def test_with_no_network_auto_warns_and_a_name_raises(ask, network):
    with socket.socket() as mute:
        mute.bind(("127.0.0.1", 0))
        if network == "hangs":
            mute.listen()
        named, auto = ask(mute.getsockname()[1], "ours/toy", "auto")
    assert "'ours/toy' is not on this machine and could not be downloaded" in named["result"]
    assert auto["result"] is None
    assert len(auto["warnings"]) == 1
    assert "words alone" in auto["warnings"][0]
    assert ("within 3 seconds" in auto["warnings"][0]) == (network == "hangs")
    # Generous, for a busy machine. The client's own limits would take a day.
    assert auto["seconds"] < 15
