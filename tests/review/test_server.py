import json
import signal
import socket
import sys
import threading
from collections import Counter
from contextlib import suppress
from http.client import HTTPException
from itertools import count

import psutil
import pytest

from review.tickets import tickets, write_sheet
from scantly import Review
from scantly.cli import main

TEXTS, LABELS = tickets(300)
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs signals")


@pytest.fixture(scope="module")
def server(serve, tmp_path_factory):
    return serve(write_sheet(tmp_path_factory.mktemp("served") / "t.csv", TEXTS, LABELS, 30))


def refusal(capsys, *arguments):
    with pytest.raises(SystemExit, match="1"):
        main(["review", *map(str, arguments), "--encoder", "none"])
    return capsys.readouterr().err.splitlines()[-1]


def test_it_listens_only_on_loopback(server):
    sockets = psutil.Process(server.process.pid).net_connections()
    listening = [tuple(one.laddr) for one in sockets if one.status == psutil.CONN_LISTEN]
    assert listening == [("127.0.0.1", server.address.port)]


@pytest.mark.parametrize("path", ["/", "/api/state", "/page.js", "/wrong/api/state", "/%ff/"])
def test_nothing_is_served_without_the_token(server, path):
    status, text, _ = server.request(path)
    assert status == 403
    assert server.address.path.strip("/") not in text


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "other.test"}, 400),
        ({"Host": "localhost.other.test:9000"}, 400),
        ({"Host": "127.0.0.1:9000.other.test"}, 400),
        ({"Host": "other.test:9000", "Origin": "http://other.test:9000"}, 400),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9001"}, 403),
        ({"Origin": "http://other.test"}, 403),
        ({"Origin": "http://127.0.0.1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Content-Length": "100001"}, 413),
        ({"Transfer-Encoding": "chunked"}, 411),
    ],
)
def test_a_request_that_the_page_would_not_make_changes_nothing(server, headers, status):
    revision = server.call("state")["revision"]
    body = json.dumps({"revision": revision, "row": 0})
    body = f"{len(body):x}\r\n{body}\r\n0\r\n\r\n" if "Transfer-Encoding" in headers else body
    assert server.request(f"{server.address.path}api/skip", body, headers)[0] == status
    assert server.call("state")["revision"] == revision


@pytest.mark.parametrize("host", ["localhost:9000", "127.0.0.1:9000", "[::1]:9000", "localhost"])
def test_the_page_works_through_a_tunnel_from_any_local_port(server, host):
    headers, path = {"Host": host, "Origin": f"http://{host}"}, server.address.path
    assert server.request(path, None, headers)[0] == 200
    assert server.request(f"{path}api/similar", json.dumps({"row": 0}), headers)[0] == 200
    assert server.request("/api/state", None, headers)[0] == 403


def test_the_page_may_load_only_its_own_files(server):
    status, _, headers = server.request(server.address.path)
    assert status == 200
    assert headers["Content-Security-Policy"].startswith("default-src 'none'; script-src 'self';")


@pytest.mark.parametrize(
    "change",
    [{"row": 300}, {"row": None}, {"accept": [1]}, {"accept": None}, {"accept": [""]}, {"x": 1}],
)
def test_a_malformed_answer_gets_a_message(server, change):
    state = server.call("state")
    sound = {"revision": state["revision"], "row": 40, "accept": ["login"], "reject": []}
    assert server.call("answer", 400, **sound | change)["error"]
    assert server.call("state")["n_answers"] == state["n_answers"]


@pytest.mark.parametrize("body", ["{", "[]", "[" * 50_000, b"\xff"], ids=range(4))
def test_a_body_that_is_no_object_gets_a_message(server, body):
    assert server.request(f"{server.address.path}api/answer", body)[0] == 400


def test_an_undone_label_is_not_offered(server):
    state = server.answer(server.call("state"), "tpyo")
    state = server.call("undo", revision=state["revision"])
    assert "tpyo" not in json.dumps([state["card"], server.call("labels")])


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's files")
def test_an_answer_that_does_not_fit_on_the_disk_is_refused_and_can_be_repeated(server):
    journal, process = server.sheet.with_name("t.csv.journal"), psutil.Process(server.process.pid)
    state, before = server.call("state"), journal.read_bytes()
    limits = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (len(before) + 20, limits[1]))
    error = server.answer(state, "login", status=500)["error"]
    process.rlimit(psutil.RLIMIT_FSIZE, limits)
    assert error.startswith(f"That was not saved. {journal}")
    assert journal.read_bytes() == before
    assert server.answer(state, "login")["n_answers"] == state["n_answers"] + 1


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's files")
def test_an_export_that_does_not_fit_on_the_disk_leaves_no_file(server):
    folder, process = server.sheet.parent, psutil.Process(server.process.pid)
    before, limits = set(folder.iterdir()), process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (4000, limits[1]))
    status, text, _ = server.request(f"{server.address.path}api/export", "{}")
    process.rlimit(psutil.RLIMIT_FSIZE, limits)
    assert (status, set(folder.iterdir())) == (500, before)
    assert "t-reviewed.csv" in json.loads(text)["error"]


def test_a_second_server_on_the_journal_is_refused(server, capsys):
    assert "Another review is using the journal" in refusal(capsys, server.sheet)


def test_a_busy_port_is_named(sheet, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Try another --port" in refusal(capsys, sheet, "--port", taken.getsockname()[1])


def test_changed_data_and_a_cut_off_line_are_named_and_the_answers_kept(serve, sheet, capsys):
    journal = sheet.with_name("tickets.csv.journal")
    Review(TEXTS[::-1], task="classify", encoder=None, journal=journal).answer(0, "login")
    assert "1 can still be found. Pass --data-changed" in refusal(capsys, sheet)
    journal.write_bytes(journal.read_bytes() + b'{"event": "ans')
    server = serve(sheet, "--data-changed")
    last = server.call("state")["last"]
    assert (last["row"], last["accept"]) == (299, ["login"])
    assert "was cut off" in server.kill()


def test_no_input_can_be_overwritten(sheet, capsys):
    before, out = sheet.read_bytes(), sheet.with_name("out.csv")
    assert "would be overwritten" in refusal(capsys, sheet, "-o", sheet)
    assert "would be overwritten" in refusal(capsys, sheet, "-o", out, "--journal", out)
    assert "not a review's journal" in refusal(capsys, sheet, "--journal", sheet)
    assert sheet.read_bytes() == before


def test_a_kill_leaves_each_bulk_answer_and_merge_whole_or_absent(serve, sheet):
    server, n_acknowledged = serve(sheet), 0
    result = server.call("rows", text="ref")["result"]
    threading.Timer(0.5, server.process.kill).start()
    with suppress(OSError, HTTPException):
        for turn in count():
            server.do("bulk", result=result, label=f"all {turn}", rows=list(range(30, 300)))
            n_acknowledged += 1
            server.do("rename", column=0, old=f"all {turn}", new="login")
            n_acknowledged += 1
    server.process.communicate()
    again = serve(sheet)
    last, labels = again.call("state")["last"], again.call("overview", column=0)["labels"]
    said = {one["label"]: one["n_said"] for one in labels}
    given = Counter(label for [label] in LABELS[:30])
    latest = last["accept"][0] if last["kind"] == "bulk" else last["old"]
    n_kept = 2 * int(latest.split()[1]) + 1 + (last["kind"] == "rename")
    assert 0 < n_acknowledged <= n_kept <= n_acknowledged + 1
    assert said == given + Counter({latest if last["kind"] == "bulk" else "login": 270})


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("rename", {"column": 1, "old": "login", "new": "x"}),
        ("rename", {"column": 0, "old": "login", "new": 3}),
        ("split", {"column": 0, "old": "login", "new": "billing"}),
        ("rule", {"column": 0, "label": "login", "contains": " "}),
        ("rule", {"column": 0, "label": "login", "contains": "no row has this"}),
        ("theme", {"column": 0, "theme": "t", "label": "login", "rows": []}),
        ("theme", {"column": 0, "theme": "t", "label": "login", "rows": [40, 300]}),
    ],
)
def test_a_change_that_makes_no_sense_gets_a_message_and_is_not_saved(server, name, arguments):
    before = server.call("state")["last"]
    assert server.do(name, 400, **arguments)["error"]
    assert server.call("state")["last"] == before


@posix_only
def test_no_acknowledged_answer_is_lost_to_a_kill_or_to_ctrl_c(serve, sheet):
    acknowledged = []
    for seconds, stop in [(0.03, signal.SIGKILL), (0.11, signal.SIGKILL), (0.2, signal.SIGINT)]:
        server = serve(sheet, "--task", "classify")
        state = server.call("state")
        threading.Timer(seconds, server.process.send_signal, [stop]).start()
        with suppress(OSError, HTTPException):
            while card := state["card"]:
                state = server.answer(state, *LABELS[card["row"]])
                acknowledged.append(card["row"])
        errors = server.process.communicate()[1]
    assert (server.process.returncode, errors.splitlines()[-1][:12]) == (0, "Stopped with")
    journal = sheet.with_name("tickets.csv.journal")
    kept = {
        step.row for step in Review(TEXTS, task="classify", encoder=None, journal=journal).steps
    }
    assert acknowledged
    # An answer may be saved just before its reply is cut off.
    assert set(acknowledged) <= kept
    assert len(kept) <= len(acknowledged) + 3
