"""Downloads that reach the cache whole or not at all."""

import shutil
import tempfile
from pathlib import Path

import requests
from tqdm import tqdm

from fairbench.core.cache import file_sha256
from fairbench.datasets.archives import DAMAGED, open_member


class DownloadError(Exception):
    pass


def download(
    url: str, path: Path, *, sha256: str | None, member: str | None, timeout: float
) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".partial-") as folder:
            fetched = Path(folder) / "fetched"
            _fetch(url, fetched, path.name, timeout)
            if member:
                fetched = _unpack(fetched, member)
            if sha256 and file_sha256(fetched) != sha256:
                raise DownloadError("its SHA-256 is not that of the published file")
            fetched.replace(path)
    except requests.Timeout:
        raise DownloadError(f"no answer in {timeout:g} seconds") from None
    except requests.RequestException:
        raise DownloadError("the connection failed or broke off") from None
    except DAMAGED:
        raise DownloadError("it is not the expected archive") from None
    except OSError as error:
        raise DownloadError(error.strerror or str(error)) from None


def _fetch(url: str, path: Path, title: str, timeout: float) -> None:
    with requests.get(url, stream=True, timeout=timeout) as response:
        if not response.ok:
            raise DownloadError(f"the server answered {response.status_code}")
        size = int(response.headers.get("Content-Length", 0)) or None
        with (
            path.open("wb") as file,
            tqdm(desc=title, total=size, unit="B", unit_scale=True, leave=False) as progress,
        ):
            for chunk in response.iter_content(2**16):
                progress.update(file.write(chunk))


def _unpack(archive: Path, member: str) -> Path:
    unpacked = archive.with_name("unpacked")
    with open_member(archive, member) as source, unpacked.open("wb") as file:
        shutil.copyfileobj(source, file)
    return unpacked
