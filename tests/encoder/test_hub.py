"""Downloads, and their absence, against a hub on the loopback interface."""

import hashlib
import json
import os
import socket
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from encoder.toy_bert import write_bert, write_json
from encoder.toy_encoder import embeddings, write_graph
from scantly import Encoder

COMMIT = "0123456789" * 4

# The hub's client reads its variables as it is imported, so each case needs a process.
CLIENT = """
import dataclasses, json, sys, time, warnings
from scantly._encoder import EncoderUnavailable, Identity, choose, reopen, resolve
for name in sys.argv[1:]:
    start = time.monotonic()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            if name.startswith("another program: "):
                from huggingface_hub import hf_hub_download
                for file in name.split()[2:]:
                    hf_hub_download("ours/toy", file)
                continue
            if name == "auto":
                encoder = next(iter(choose(["tea"], [[0]], 1, False).encoders), None)
            elif name.startswith("{"):
                encoder = reopen(Identity(**json.loads(name)))
            else:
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
        if "Authorization" in self.headers:
            status = 401
        elif path.startswith("/api/models/ours/toy"):
            time.sleep(self.server.delays.pop() if self.server.delays else 0)
            status = self.server.statuses.pop(0) if self.server.statuses else 200
            tree = [{"type": "file", "path": name, "size": 1, "oid": COMMIT} for name in names]
            about = {"id": "ours/toy", "sha": COMMIT}
            body = json.dumps(tree if "/tree/" in path else about).encode()
        elif path.startswith("/ours/toy/resolve/") and name in set(names) - self.server.withheld:
            status, body = 200, (folder / name).read_bytes()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Retry-After", "1")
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
        server.delays, server.statuses = [], []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def ask(tmp_path):
    def run(port, *names, **more):
        variables = {key: value for key, value in os.environ.items() if not key.startswith("HF_")}
        variables |= {
            "HF_ENDPOINT": f"http://127.0.0.1:{port}",
            "HF_HOME": str(tmp_path / "hub"),
            "no_proxy": "127.0.0.1",
            **more,
        }
        command = [sys.executable, "-c", CLIENT, *names]
        ended = subprocess.run(command, env=variables, capture_output=True, timeout=120)
        assert not ended.returncode, ended.stderr.decode()
        return [json.loads(line) for line in ended.stdout.splitlines()]

    return run


def as_published(folder):
    identity = vars(Encoder(folder).identity) | {"name": "ours/toy", "revision": COMMIT}
    return json.loads(json.dumps(identity))


def test_a_download_is_resumed_and_then_needs_no_connection(toy, hub, ask):
    (toy / "modeling.py").write_text("print('code')")
    (toy / "pytorch_model.bin").write_text("a pickle")
    hub.withheld = {"sentence_bert_config.json"}
    broken, absent = ask(hub.server_port, "ours/toy", "ours/absent")
    assert "ours/toy" in broken["result"]
    assert "no such model" in absent["result"]

    hub.withheld = set()
    [whole] = ask(hub.server_port, "ours/toy")
    assert whole["result"] == as_published(toy)
    assert not [path for path in hub.requests if path.endswith((".py", ".bin"))]

    hub.requests.clear()
    again = ask(hub.server_port, "ours/toy", f"ours/toy@{COMMIT}")
    assert [one["result"] for one in again] == [whole["result"]] * 2
    assert not hub.requests


def test_only_the_best_weights_are_downloaded(toy, hub, ask):
    write_bert(toy)
    [found] = ask(hub.server_port, "ours/toy")
    assert "model.safetensors" in found["result"]["files"]
    assert not [path for path in hub.requests if path.endswith(".onnx")]


def test_the_files_that_a_graph_names_are_downloaded(toy, hub, ask):
    write_graph(toy / "onnx" / "model.onnx", embeddings(), weights_in="some.weights")
    (toy / "onnx" / "other.weights").write_text("Those of another graph")
    [found] = ask(hub.server_port, "ours/toy")
    assert found["result"] == as_published(toy)
    assert not [path for path in hub.requests if "other" in path]


def test_a_part_of_a_model_is_completed_and_what_was_trained_on_it_still_loads(
    toy, hub, ask, tmp_path
):
    write_json(toy / "1_Pooling" / "config.json", {"pooling_mode": "cls"})
    ask(hub.server_port, "another program: config.json tokenizer.json onnx/model.onnx")
    [offline] = ask(hub.server_port, "ours/toy", HF_HUB_OFFLINE="1")
    assert "is used as it is on this machine" in offline["warnings"][0]
    stored = json.dumps(offline["result"])
    online, reopened = ask(hub.server_port, "ours/toy", stored)
    assert online["result"] == as_published(toy) != offline["result"] == reopened["result"]

    earlier = online["result"] | {"files": []}
    elsewhere = ask(hub.server_port, stored, json.dumps(earlier), HF_HOME=str(tmp_path / "new"))
    assert [one["result"] for one in elsewhere] == [offline["result"], earlier]


def test_a_busy_hub_is_asked_again_and_a_stale_token_is_dropped(toy, hub, ask):
    hub.statuses = [429, 200, 429]
    [found] = ask(hub.server_port, "ours/toy", HF_TOKEN="hf_stale")
    assert found["result"] == as_published(toy)
    assert not hub.statuses


def test_a_slow_hub_is_waited_for_on_request(toy, hub, ask):
    hub.delays = [3.5]
    [found] = ask(hub.server_port, "ours/toy", HF_HUB_ETAG_TIMEOUT="60")
    assert found["result"] == as_published(toy)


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
    # Generous, for a busy machine. The client itself would wait for ever.
    assert auto["seconds"] < 15
