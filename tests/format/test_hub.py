"""hf:// against small hubs on the loopback interface, and against the hub's own client."""

import hashlib
import os
import pty
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

import pytest
from onnx import TensorProto, helper
from support import BRIEF, ROOT, TOOLS, infermeter, measure, refusal

COMMIT = "c0" * 20
WEIGHTS = bytes(range(256)) * 1000


def git_name(content):
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def answer(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body[: self.server.cut])
            self.server.sent.set()
            self.server.resume.wait(10)

    def do_GET(self):
        hub = self.server
        hub.requests.append((self.command, self.path, self.headers["Authorization"]))
        if "/old/name/" in self.path:
            return self.answer(307, {"Location": self.path.replace("/old/name/", "/org/repo/")})
        name = unquote(self.path.partition("/resolve/")[2].partition("/")[2])
        if name not in hub.files:
            return self.answer(hub.status, {"X-Error-Code": hub.reason})
        content = hub.files[name]
        headers = {"X-Repo-Commit": COMMIT, "ETag": f'"{git_name(content)}"'}
        if hub.store:
            headers["X-Linked-Etag"] = f'"{hashlib.sha256(content).hexdigest()}"'
            headers["X-Linked-Size"] = len(content)
            return self.answer(302, {**headers, "Location": hub.store + self.path})
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        if start:
            headers["Content-Range"] = f"bytes {start}-{len(content) - 1}/{len(content)}"
        self.answer(206 if start else 200, headers | hub.headers, content[start:])

    do_HEAD = do_GET


class Hub(ThreadingHTTPServer):
    store = cut = None
    status, reason = 404, "EntryNotFound"

    def __init__(self, context=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if context:
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.url = f"http{'s' if context else ''}://127.0.0.1:{self.server_port}"
        self.files, self.headers, self.requests = {"a/w b.bin": WEIGHTS}, {}, []
        self.sent, self.resume = threading.Event(), threading.Event()
        self.resume.set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()


@pytest.fixture
def start():
    hubs = []
    yield lambda *args: hubs.append(Hub(*args)) or hubs[-1]
    for hub in hubs:
        hub.resume.set()
        hub.shutdown()
        hub.server_close()


@pytest.fixture
def hub(start, tmp_path):
    hub = start()
    hub.env = {"HF_HOME": str(tmp_path / "home"), "HF_ENDPOINT": hub.url}
    return hub


URL = "hf://org/repo/a/w b.bin"


def fetch(hub, *args, code=0, **env):
    done = subprocess.run(
        [TOOLS / "hub_fetch", *args], env=hub.env | env, capture_output=True, text=True
    )
    assert done.returncode == code, done.stderr
    return done.stderr if code else Path(done.stdout)


def files_in(folder):
    return sorted(path.name for path in folder.rglob("*") if not path.is_dir())


def test_the_cache_is_shared_with_the_hubs_own_client(hub, tmp_path):
    from huggingface_hub import hf_hub_download, scan_cache_dir

    cache = tmp_path / "home" / "hub"
    ours = fetch(hub, URL)
    assert ours.read_bytes() == WEIGHTS
    theirs = hf_hub_download("org/repo", "a/w b.bin", cache_dir=cache, local_files_only=True)
    assert Path(theirs) == ours
    assert not scan_cache_dir(cache).warnings

    hub.files["b.txt"] = b"theirs"
    theirs = hf_hub_download("org/repo", "b.txt", cache_dir=cache, endpoint=hub.url, token=False)
    hub.requests.clear()
    assert fetch(hub, "hf://org/repo/b.txt") == Path(theirs)
    assert fetch(hub, f"{URL}@{COMMIT}") == ours
    assert hub.requests == []


def test_revisions_in_either_place(hub, tmp_path):
    fetch(hub, URL + "@refs/pr/1")
    fetch(hub, "hf://org/repo@v2/a/w b.bin")
    assert [request[:2] for request in hub.requests] == [
        ("HEAD", "/org/repo/resolve/refs%2Fpr%2F1/a/w%20b.bin"),
        ("GET", "/org/repo/resolve/refs%2Fpr%2F1/a/w%20b.bin"),
        ("HEAD", "/org/repo/resolve/v2/a/w%20b.bin"),
    ]
    assert (tmp_path / "home/hub/models--org--repo/refs/refs/pr/1").read_text() == COMMIT


def test_offline_mode_asks_nobody(hub):
    assert "HF_HUB_OFFLINE" in fetch(hub, URL, code=2, HF_HUB_OFFLINE="True")
    assert hub.requests == []
    assert fetch(hub, URL) == fetch(hub, URL, HF_HUB_OFFLINE="1")


def test_redirects_are_not_followed_for_ever(hub):
    hub.store = hub.url
    assert "redirects without end" in fetch(hub, URL, code=2)
    assert len(hub.requests) < 15


def test_the_token_follows_redirects_only_within_the_hub(hub, start, tmp_path):
    store = start()
    hub.store = store.url
    (tmp_path / "home").mkdir()
    (tmp_path / "home/token").write_text("saved\n")
    assert fetch(hub, "hf://old/name/a/w b.bin", HF_TOKEN="given\r\n").read_bytes() == WEIGHTS
    assert [request[2] for request in hub.requests] == ["Bearer given"] * 4
    fetch(hub, URL)
    assert hub.requests[-1][2] == "Bearer saved"
    assert [request[2] for request in store.requests] == [None, None]


@pytest.mark.parametrize(
    "url",
    ["org/repo/../../../x", "org/repo//x", "../repo/x", "org/../x", "org/repo/x@../../y", "a/b"],
)
def test_a_url_cannot_leave_the_cache(hub, tmp_path, url):
    assert f"hf://{url}: " in fetch(hub, f"hf://{url}", code=2)
    assert hub.requests == [] and list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("header", ["ETag", "X-Repo-Commit"])
def test_a_server_cannot_choose_where_files_go(hub, tmp_path, header):
    hub.headers = {header: "../../../../x"}
    assert "HF_ENDPOINT" in fetch(hub, URL, code=2)
    assert files_in(tmp_path) == []


@pytest.mark.parametrize("etag", ["0" * 40, "0" * 64])
def test_a_wrong_hash_leaves_nothing(hub, tmp_path, etag):
    hub.headers = {"ETag": etag}
    assert "does not have the hash" in fetch(hub, URL, code=2)
    assert files_in(tmp_path) == []


def test_a_broken_transfer_resumes_or_leaves_nothing(hub, tmp_path):
    hub.cut = 1000
    assert "check the connection" in fetch(hub, URL, code=2)
    assert files_in(tmp_path) == []
    hub.cut = len(WEIGHTS) // 3
    assert fetch(hub, URL).read_bytes() == WEIGHTS


def test_a_killed_download_had_a_progress_bar_and_leaves_nothing(hub, tmp_path):
    hub.cut = len(WEIGHTS) // 2
    hub.resume.clear()
    screen, terminal = pty.openpty()
    with subprocess.Popen([TOOLS / "hub_fetch", URL], env=hub.env, stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        while b"125 kB of 250 kB" not in shown:
            shown += os.read(screen, 1000)
        process.kill()
    os.close(screen)
    assert b"w b.bin [##########          ]" in shown
    assert files_in(tmp_path) == []


@pytest.mark.parametrize(
    "status, reason, words",
    [
        (404, "EntryNotFound", "no such file"),
        (404, "RevisionNotFound", 'no revision "main"'),
        (401, "GatedRepo", "gated"),
        (401, "RepoNotFound", "HF_TOKEN"),
        (503, "", "try again"),
    ],
)
def test_refusals_are_explained(hub, status, reason, words):
    hub.status, hub.reason = status, reason
    assert words in fetch(hub, "hf://org/repo/absent", code=2)


def test_a_proxy_is_used(hub, start):
    proxy = start()
    assert fetch(hub, URL, http_proxy=proxy.url).read_bytes() == WEIGHTS
    assert hub.requests == [] and proxy.requests[0][1].startswith(hub.url)


def test_certificates_are_checked_and_https_is_never_left(hub, start, tmp_path):
    pem = tmp_path / "loopback.pem"
    command = "req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    openssl = ROOT / ".deps/build/bin/openssl"
    subprocess.run([openssl, *command.split(), "-keyout", pem, "-out", pem], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    secure = start(context)
    hub.env["HF_ENDPOINT"] = secure.url
    assert "SSL_CERT_FILE" in fetch(hub, URL, code=2)
    for name in ("SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"):
        assert fetch(hub, f"{URL}@{name}", **{name: pem}).read_bytes() == WEIGHTS
    secure.store = hub.url
    assert "HTTPS is never left" in fetch(hub, URL, code=2, SSL_CERT_FILE=pem)
    assert hub.requests == []


def test_a_plain_url_is_checked_and_gets_no_token(hub, tmp_path):
    url, path = hub.url + "/resolve/x/a/w%20b.bin", tmp_path / "new" / "ranks"
    assert "does not have the hash" in fetch(hub, url, "0" * 64, path, code=2)
    assert files_in(tmp_path) == []
    fetch(hub, url, hashlib.sha256(WEIGHTS).hexdigest(), path, HF_TOKEN="given")
    assert path.read_bytes() == WEIGHTS and hub.requests[-1][2] is None


def model_with_data(location):
    count = len(WEIGHTS) // 4
    table = TensorProto(name="table", data_type=TensorProto.INT32, dims=[count])
    table.data_location = TensorProto.EXTERNAL
    table.external_data.add(key="location", value=location)
    ports = [[helper.make_tensor_value_info(name, TensorProto.INT32, [4])] for name in "xy"]
    node = helper.make_node("Gather", ["table", "x"], ["y"])
    graph = helper.make_graph([node], "g", *ports, [table])
    opsets = [helper.make_opsetid("", 17)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString()


def test_a_model_runs_with_its_external_data_from_the_same_commit(hub):
    model = hub.files["a/model.onnx"] = model_with_data("./w b.bin")
    (case,) = measure("hf://org/repo/a/model.onnx", *BRIEF, env=hub.env)["cases"]
    assert (case["name"], case["status"]) == ("model.onnx", "ok")
    assert case["artifact"]["sha256"] == hashlib.sha256(model + WEIGHTS).hexdigest()
    assert hub.requests[-1][1] == f"/org/repo/resolve/{COMMIT}/a/w%20b.bin"
    assert "Gather" in infermeter("inspect", "hf://org/repo/a/model.onnx", env=hub.env).stdout


@pytest.mark.parametrize("location", ["../../../../../x", "/x", "b/../../../x"])
def test_a_model_cannot_choose_where_its_data_goes(hub, location):
    hub.files["a/model.onnx"] = model_with_data(location)
    assert location in refusal("hf://org/repo/a/model.onnx", env=hub.env)
    assert all(request[1].endswith("model.onnx") for request in hub.requests)
