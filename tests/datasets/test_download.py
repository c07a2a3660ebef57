import hashlib
import io
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from fairbench import InputError
from fairbench.datasets import raw

CONTENT = b"a,b\n1,2\n" * 1000
SHA256 = hashlib.sha256(CONTENT).hexdigest()


class Pages(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        body = CONTENT
        if self.path == "/silent":
            self.server.closing.wait()
            return
        if self.path == "/archive":
            packed = io.BytesIO()
            with zipfile.ZipFile(packed, "w") as archive:
                archive.writestr("folder/inner.csv", CONTENT)
                with archive.open("all.tar.gz", "w") as file, tarfile.open("", "w|gz", file) as tar:
                    entry = tarfile.TarInfo("deep.csv")
                    entry.size = len(CONTENT)
                    tar.addfile(entry, io.BytesIO(CONTENT))
            body = packed.getvalue()
        self.send_response(404 if self.path == "/gone" else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:100] if self.path == "/cut" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("FAIRBENCH_CACHE", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Pages) as local:
        local.asked, local.closing = [], threading.Event()
        local.url = f"http://127.0.0.1:{local.server_port}"
        threading.Thread(target=local.serve_forever, args=(0.01,)).start()
        yield local
        local.closing.set()
        local.shutdown()


@pytest.mark.parametrize(
    ("page", "member"),
    [("/file", None), ("/archive", "inner.csv"), ("/archive", "all.tar.gz/deep.csv")],
)
def test_a_file_is_fetched_once_with_progress(server, capsys, page, member):
    for _ in range(2):
        path = raw.raw_file("set/t.csv", server.url + page, sha256=SHA256, member=member)
    assert path.read_bytes() == CONTENT
    assert list(path.parent.iterdir()) == [path]
    assert server.asked == [page]
    assert "t.csv:" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("page", "options", "reason"),
    [
        ("/gone", {}, "answered 404"),
        ("/cut", {}, "broke off"),
        ("/silent", {}, "no answer in 0.2 seconds"),
        ("/file", {"sha256": "0" * 64}, "SHA-256"),
        ("/file", {"member": "inner.csv"}, "not the expected archive"),
        ("/archive", {"member": "all.tar.gz/other.csv"}, "not the expected archive"),
    ],
)
def test_a_failed_download_leaves_nothing(server, tmp_path, monkeypatch, page, options, reason):
    if page == "/silent":
        monkeypatch.setattr(raw, "TIMEOUT_SECONDS", 0.2)
    with pytest.raises(raw.MissingFileError, match=reason) as error:
        raw.raw_file("set/t.csv", server.url + page, **options)
    assert f"save it as {tmp_path / 'data/set/t.csv'}" in str(error.value)
    assert not list((tmp_path / "data/set").iterdir())


@pytest.mark.parametrize("published", [SHA256, None])
def test_a_download_that_is_damaged_later_is_refused(server, tmp_path, monkeypatch, published):
    def fetch():
        return raw.raw_file("set/t.csv", server.url + "/file", sha256=published)

    fetch().write_bytes(CONTENT[:4000])  # still a table
    with pytest.raises(InputError, match=r"t\.csv is damaged"):
        fetch()
    with monkeypatch.context() as own_copies:
        own_copies.setenv("FAIRBENCH_DATA", str(tmp_path / "data"))
        fetch().unlink()
    assert fetch().read_bytes() == CONTENT


def test_nothing_is_downloaded_into_a_named_data_folder(server, tmp_path, monkeypatch):
    monkeypatch.setenv("FAIRBENCH_DATA", str(tmp_path))
    with pytest.raises(raw.MissingFileError, match="is missing"):
        raw.raw_file("set/t.csv", server.url + "/file")
    assert server.asked == []
