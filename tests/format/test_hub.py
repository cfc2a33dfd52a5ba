"""hf:// against small hubs on the loopback interface, and against the hub's own client."""

import hashlib
import json
import os
import pty
import ssl
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

import decoders
import models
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
            self.wfile.write(
                body[: self.server.cuts.pop(0) if self.server.cuts else self.server.cut]
            )
            self.server.sent.set()
            self.server.resume.wait(10)

    def do_GET(self):
        hub = self.server
        hub.requests.append((self.command, self.path, self.headers["Authorization"]))
        if "/old/name/" in self.path:
            return self.answer(307, {"Location": self.path.replace("/old/name/", "/org/repo/")})
        if hub.troubles:
            return self.answer(*hub.troubles.pop(0))
        listed = self.path.partition("/revision/")[2]
        revision, _, name = (listed or self.path.partition("/resolve/")[2]).partition("/")
        commit = revision if revision in hub.past else hub.commit
        files = hub.past.get(commit, hub.files)
        hub.after_each()
        if listed:
            about = {"sha": commit, "siblings": [{"rfilename": name} for name in files]}
            return self.answer(200, {}, json.dumps(about).encode())
        if unquote(name) not in files:
            return self.answer(hub.status, {"X-Error-Code": hub.reason, "Retry-After": 0})
        content = files[unquote(name)]
        headers = {"X-Repo-Commit": commit, "ETag": f'"{git_name(content)}"'}
        if hub.store:
            headers["X-Linked-Etag"] = f'"{hashlib.sha256(content).hexdigest()}"'
            headers["X-Linked-Size"] = len(content)
            return self.answer(302, {**headers, "Location": hub.store + self.path})
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if hub.ranges else 0
        if start:
            headers["Content-Range"] = f"bytes {start}-{len(content) - 1}/{len(content)}"
        self.answer(206 if start else 200, headers | hub.headers, content[start:])

    do_HEAD = do_GET


class Hub(ThreadingHTTPServer):
    store = cut = None
    commit, ranges = COMMIT, True
    status, reason = 404, "EntryNotFound"

    def __init__(self, context=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if context:
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.url = f"http{'s' if context else ''}://127.0.0.1:{self.server_port}"
        self.files, self.headers, self.requests = {"a/w b.bin": WEIGHTS}, {}, []
        self.past, self.troubles, self.cuts = {}, [], []
        self.sent, self.resume = threading.Event(), threading.Event()
        self.resume.set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def after_each(self):
        pass

    def push(self, files):
        self.past[self.commit] = self.files
        self.commit, self.files = f"{len(self.past):040x}", self.files | files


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


@pytest.mark.parametrize(
    "url",
    [
        "hf://models/org/repo/a/w b.bin",
        "hf://datasets/org/repo/a/w b.bin",
        "hf://org/repo@refs/pr/3/a/w b.bin",
        "hf://org/repo@refs/convert/parquet/a/w b.bin",
        "hf://spaces/org/repo@feature%2Fx/a/w b.bin",
        "hf://org/repo/a/w@2x.bin",
        "hf://org/repo@v1/a/w.1@2x.bin",
        "https://huggingface.co/org/repo/blob/main/a/w%20b.bin",
        "https://hf.co/org/repo/resolve/refs%2Fpr%2F3/a/w%402x.bin?download=true",
        "huggingface.co/datasets/org/repo/blob/refs/pr/3/a/w%20b.bin#L1",
    ],
)
def test_an_address_means_what_it_does_to_the_hubs_own_client(hub, tmp_path, url):
    from huggingface_hub import hf_hub_download, hf_hub_url, parse_hf_uri

    hub.files |= {"a/w@2x.bin": b"2", "a/w.1@2x.bin": b"3"}
    meant = parse_hf_uri(url)
    place = {"repo_type": meant.type, "revision": meant.revision}
    ours = fetch(hub, url)
    asked = hf_hub_url(meant.id, meant.path_in_repo, endpoint=hub.url, **place)
    assert {hub.url + request[1] for request in hub.requests} == {asked}
    place |= {"cache_dir": tmp_path / "home/hub", "local_files_only": True}
    assert ours == Path(hf_hub_download(meant.id, meant.path_in_repo, **place))


def test_a_name_with_an_at_sign_is_found_whichever_way_it_looks(hub):
    hub.files |= {"w.1@2x.bin": b"named", "vocabulary": b"revised"}
    assert fetch(hub, "hf://org/repo/w.1@2x.bin").read_bytes() == b"named"
    assert fetch(hub, "hf://org/repo/vocabulary@v1").read_bytes() == b"revised"
    assert "copy the link" in fetch(hub, "https://huggingface.co/org/repo/discussions/1", code=2)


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


def test_a_broken_transfer_resumes_for_as_long_as_it_gains(hub, start, tmp_path):
    hub.cut = 0
    assert "check the connection" in fetch(hub, URL, code=2)
    assert files_in(tmp_path) == []
    store = start()
    hub.store, store.cut = store.url, len(WEIGHTS) // 40
    assert fetch(hub, URL).read_bytes() == WEIGHTS
    assert len(store.requests) == 40


def test_a_server_that_ignores_ranges_still_gives_the_file(hub):
    hub.ranges, hub.cuts = False, [1000, 5000]
    assert fetch(hub, URL).read_bytes() == WEIGHTS


def test_a_busy_hub_is_asked_again_when_it_says(hub):
    hub.troubles = [(503, {}), (429, {"Retry-After": 1}), (429, {"RateLimit": '"api";r=0;t=1'})]
    began = time.monotonic()
    done = subprocess.run([TOOLS / "hub_fetch", URL], env=hub.env, capture_output=True, text=True)
    assert Path(done.stdout).read_bytes() == WEIGHTS and time.monotonic() - began >= 3
    assert done.stderr.splitlines() == [
        f"the server answered {status}; trying again in 1 s" for status in (503, 429, 429)
    ]
    hub.requests.clear()
    hub.troubles = [(429, {"Retry-After": 3600})]
    assert "429; try again later" in fetch(hub, "hf://org/repo/other", code=2)
    assert len(hub.requests) == 1


def test_a_store_that_fails_is_asked_again(hub, start):
    store = start()
    hub.store, store.troubles = store.url, [(502, {"Retry-After": 0}, b"Bad Gateway")] * 5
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


def model_of(tmp_path, rows):
    return models.dense(tmp_path / "made.onnx", rows=rows).read_bytes()


def commits_of(result):
    return {case["artifact"]["path"].split("/snapshots/")[1][:40] for case in result["cases"]}


def test_the_files_of_a_run_come_from_one_commit(hub, tmp_path):
    model = model_of(tmp_path, 1)
    hub.files = {f"{name}.onnx": model for name in "abc"}
    a, b, c = (f"hf://org/repo/{name}" for name in hub.files)
    hub.after_each = lambda: hub.push({})
    (first,) = commits_of(measure(a, b, *BRIEF, env=hub.env))
    hub.requests.clear()
    assert commits_of(measure(a, b, *BRIEF, env=hub.env)) == {first} and hub.requests == []
    (later,) = commits_of(measure(a, c, *BRIEF, env=hub.env))
    assert later != first


def test_a_repository_is_listed_and_takes_a_pattern(hub, tmp_path):
    names = ["onnx/a.onnx", "onnx/b@2.onnx", "onnx/old/c.onnx"]
    hub.files = {"README.md": b"", "../x.onnx": b""} | dict.fromkeys(names, model_of(tmp_path, 1))
    for url in ("hf://org/repo", "https://huggingface.co/org/repo/tree/main/onnx"):
        heading, *lines = infermeter(url, code=2, env=hub.env).stderr.splitlines()
        assert "holds 3 models" in heading and "onnx/*.onnx" in heading
        assert [line.strip() for line in lines] == names
    assert "onnx/old/c.onnx" in infermeter("hf://org/repo/*.pt", code=2, env=hub.env).stderr
    assert "no such file" in refusal("hf://org/repo/absent", env=hub.env)
    for env in (hub.env, hub.env | {"HF_HUB_OFFLINE": "1"}):
        targets = ("hf://org/repo/onnx/*.onnx", "hf://org/repo/onnx/old")
        cases = measure(*targets, *BRIEF, env=env)["cases"]
        assert [case["name"] for case in cases] == ["a.onnx", "b@2.onnx", "old"]
        assert all(case["status"] == "ok" for case in cases)
    assert infermeter("inspect", "hf://org/repo/**.onnx", env=hub.env).stdout.count("MatMul") == 3


def test_a_folder_stands_for_its_one_model(tmp_path):
    assert "holds no model" in refusal(tmp_path)
    model = models.unary(tmp_path / "m.onnx")
    assert measure(tmp_path, *BRIEF)["cases"][0]["artifact"]["path"] == str(model)
    assert "write hf://org/repo" in refusal("org/repo", cwd=tmp_path)


def test_data_comes_from_a_data_set(hub, tmp_path):
    import numpy as np

    np.savez(tmp_path / "x.npz", x=np.arange(4, dtype=np.int32))
    hub.files |= {
        "x.npz": (tmp_path / "x.npz").read_bytes(),
        "a/m.onnx": model_with_data("w b.bin"),
    }
    given = ("--inputs", "hf://datasets/org/data/x.npz", "--save-inputs", tmp_path / "saved")
    measure("hf://org/repo/a/m.onnx", *given, *BRIEF, env=hub.env)
    assert ("GET", "/datasets/org/data/resolve/main/x.npz", None) in hub.requests
    assert np.load(tmp_path / "saved/x.npy").tolist() == [0, 1, 2, 3]


def test_external_data_loads_from_the_store_of_shared_blobs(hub, tmp_path):
    from huggingface_hub import scan_cache_dir
    from huggingface_hub.utils._shared_blobs import shared_blob_path

    hub.files["a/model.onnx"] = model_with_data("w b.bin")
    cache, url = tmp_path / "home/hub", "hf://org/repo/a/model.onnx"
    path = fetch(hub, url)
    for digit, blob in enumerate(list(cache.glob("models--org--repo/blobs/*"))):
        shared = shared_blob_path(cache, str(digit) * 64)
        shared.parent.mkdir(parents=True)
        blob.symlink_to(os.path.relpath(blob.rename(shared), blob.parent))
    warnings = [str(warning) for warning in scan_cache_dir(cache).warnings]
    for target in (url, path):
        assert measure(target, *BRIEF, env=hub.env)["cases"][0]["status"] == "ok"
    assert [str(warning) for warning in scan_cache_dir(cache).warnings] == warnings


WHISPER = {"model_type": "whisper", "num_mel_bins": 80, "max_source_positions": 1500}
LLAMA = {"model_type": "llama", "hidden_size": 96, "num_attention_heads": 6}


def passing(name, shape):
    ports = [
        [helper.make_tensor_value_info(each, TensorProto.FLOAT, shape)] for each in (name, "y")
    ]
    graph = helper.make_graph([helper.make_node("Relu", [name], ["y"])], "g", *ports)
    opsets = [helper.make_opsetid("", 17)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString()


@pytest.mark.parametrize(
    "config, name, declared, shape",
    [
        (WHISPER, "encoder_hidden_states", ["batch", "length", 8], [1, 1500, 8]),
        (WHISPER, "past_key_values.0.encoder.key", ["batch", 2, "length", 4], [1, 2, 1500, 4]),
        (WHISPER, "input_features", ["batch", "size", "length"], [1, 80, 3000]),
        (LLAMA, "inputs_embeds", ["batch", "sequence", "d"], [1, 128, 96]),
        (
            LLAMA | {"num_key_value_heads": 2},
            "past.0",
            ["batch", "a", "past", "b"],
            [1, 2, 128, 16],
        ),
        ({"model_type": "t5"}, "encoder_hidden_states", ["batch", "length", 8], [1, 128, 8]),
        (
            {"model_type": "vit", "image_size": 96.0},
            "pixel_values",
            [1, 3, "h", "w"],
            [1, 3, 96, 96],
        ),
        ({"pretrained_cfg": {"input_size": [3, 32, 48]}}, "x", [1, 3, "h", "w"], [1, 3, 32, 48]),
        ({"image_size": 96}, "pixel_values", [1, 3, "h", "w"], [1, 3, 224, 224]),
    ],
)
def test_sizes_come_from_the_configuration(hub, config, name, declared, shape):
    hub.files = {"config.json": json.dumps(config).encode(), "onnx/m.onnx": passing(name, declared)}
    (case,) = measure("hf://org/repo/onnx/m.onnx", *BRIEF, env=hub.env)["cases"]
    assert case["inputs"][0]["shape"] == shape


def test_the_preprocessor_and_then_the_user_outrank_the_configuration(tmp_path):
    (tmp_path / "m.onnx").write_bytes(passing("pixel_values", [1, 3, "h", "w"]))
    (tmp_path / "config.json").write_text('{"model_type": "dinov2", "image_size": 518}')
    steps = {"size": {"shortest_edge": 256}, "crop_size": {"height": 64, "width": 80}}
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(steps))
    (case,) = measure("m.onnx", "--dim", "h=8", *BRIEF, cwd=tmp_path)["cases"]
    assert case["inputs"][0]["shape"] == [1, 3, 8, 80]


def test_a_folder_that_will_not_load_or_export_fails_with_its_reason(tmp_path):
    (tmp_path / "config.json").write_text("{}")
    (tmp_path / "model.safetensors").write_text("-")
    (tmp_path / "python").write_text("#!/bin/sh\necho no torch here; exit 1")
    (tmp_path / "python").chmod(0o755)
    flags = ("--python", tmp_path / "python", *BRIEF)
    env = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    assert "no torch here" in infermeter(tmp_path, "--dim=sequence=8", *flags, code=2).stderr
    other = models.unary(tmp_path / "m.onnx")
    result = measure(tmp_path, other, "--runtime=torch,onnxruntime", *flags, code=1, env=env)
    failed = [case for case in result["cases"] if "no torch here" in (case["error"] or "")]
    assert [case["params"]["runtime"] for case in failed] == ["torch", "onnxruntime"]
    assert result["cases"][0]["status"] == "ok"


def test_generate_fetches_the_graphs_and_the_tokenizer_of_an_export(hub, tmp_path):
    folder = decoders.encoder_decoder(tmp_path / "export", is_merged=False)
    hub.files = {
        f"onnx/{path.name}" if path.suffix == ".onnx" else path.name: path.read_bytes()
        for path in folder.iterdir()
    }
    flags = ("--prompt", "Hello", "--new-tokens", 5, *BRIEF)
    case = measure("generate", "hf://org/repo", *flags, env=hub.env)["cases"][0]
    encoded = decoders.WEIGHTS["table"][decoders.tokenizer().encode("Hello").ids]
    assert case["generated_ids"] == decoders.greedy([decoders.START], 5, encoded)


def test_openvino_loads_external_data_from_the_cache(hub):
    hub.files["a/model.onnx"] = model_with_data("w b.bin")
    flags = ("--runtime", "openvino", "--python", sys.executable, *BRIEF)
    assert measure("hf://org/repo/a/model.onnx", *flags, env=hub.env)["cases"][0]["status"] == "ok"


def test_a_hub_in_trouble_does_not_change_the_work(hub, tmp_path):
    model = models.unary(tmp_path / "a.onnx").read_bytes()
    hub.files |= {"a.onnx": model, "b.onnx": model}
    fetch(hub, "hf://org/repo/a.onnx")
    hub.status = 503
    assert "config.json" in refusal("hf://org/repo/a.onnx", env=hub.env)
    hub.troubles = [(503, {"Retry-After": 0})] * 50
    assert "503" in refusal("hf://org/repo/*.onnx", env=hub.env)


def test_a_mistyped_name_leaves_the_cache_usable(hub):
    cached = fetch(hub, URL)
    hub.push({"new.bin": b"new"})
    refusal("hf://org/repo/a/typo.onnx", env=hub.env)
    assert fetch(hub, URL, HF_HUB_OFFLINE="1") == cached
