import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from huggingface_hub import constants as hub_settings

from biostation.core.errors import BiostationError, InputError
from biostation.edge.modalities import downloads
from biostation.edge.modalities.downloads import FETCHABLE, PublishedFile, fetch_background
from biostation.edge.modalities.face import TRAIT

CONTENT = b"stands for a network"
TAMPERED = CONTENT.upper()
FILE = PublishedFile("maker/model", "net.onnx", hashlib.sha256(CONTENT).hexdigest(), len(CONTENT), "MIT")


@pytest.fixture(autouse=True)
def small_model(monkeypatch):
    monkeypatch.setitem(downloads.PUBLISHED, "small", {"net": FILE})


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append((self.path, self.headers["Authorization"]))
        self.send_response(self.server.status)
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("ETag", '"tag"')
        self.send_header("Content-Length", str(len(self.server.content)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.server.content)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A mock of the hub on loopback, in place of every address that the library knows."""
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.status, server.content, server.requests = 200, CONTENT, []
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(hub_settings, "ENDPOINT", address)
        monkeypatch.setattr(
            hub_settings, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(hub_settings, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(hub_settings, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(hub_settings, "HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_the_face_matcher_that_needs_fetching_can_be_fetched():
    assert [matcher.name for matcher in TRAIT.matchers if matcher.fetched] == ["face-sface"]
    assert "face-sface" in FETCHABLE


def test_an_unknown_matcher_is_refused(tmp_path):
    with pytest.raises(InputError, match="face-sface"):
        fetch_background("face-gabor", tmp_path)


def test_a_file_is_found_by_its_checksum_at_any_depth(tmp_path):
    (tmp_path / "stick/models").mkdir(parents=True)
    (tmp_path / FILE.name).write_bytes(TAMPERED)
    (tmp_path / "stick/models/renamed.bin").write_bytes(CONTENT)
    steps = []
    assert fetch_background("small", tmp_path, lambda *step: steps.append(step[1:]))["net"].tobytes() == CONTENT
    assert steps == [(0, 1), (1, 1)]


@pytest.mark.parametrize("content", [TAMPERED, CONTENT[:5], b""])
def test_another_file_of_the_same_name_is_refused(tmp_path, content):
    (tmp_path / FILE.name).write_bytes(content)
    with pytest.raises(InputError, match="checksum differs"):
        fetch_background("small", tmp_path)


def test_a_folder_that_is_empty_or_missing_is_named(tmp_path):
    with pytest.raises(InputError, match=r"does not hold net\.onnx"):
        fetch_background("small", tmp_path)
    with pytest.raises(InputError, match="absent is not a folder"):
        fetch_background("small", tmp_path / "absent")


def test_a_file_comes_from_the_hub_without_a_token(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "made-up")
    assert fetch_background("small", None)["net"].tobytes() == CONTENT
    assert set(hub.requests) == {("/maker/model/resolve/main/net.onnx", None)}


def test_a_wrong_file_from_the_hub_is_refused_and_not_kept(hub):
    hub.content = TAMPERED
    with pytest.raises(BiostationError, match="checksum differs"):
        fetch_background("small", None)
    hub.content = CONTENT
    assert fetch_background("small", None)["net"].tobytes() == CONTENT


@pytest.mark.parametrize("status", [403, 404])
def test_a_refusal_by_the_hub_points_to_the_folder(hub, status):
    hub.status = status
    with pytest.raises(BiostationError, match=f"HTTP status {status}.*folder"):
        fetch_background("small", None)
