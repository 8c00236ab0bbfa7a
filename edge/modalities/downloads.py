"""The published models that some matchers need, pinned by checksum, from the Hugging Face hub or from a folder."""

import hashlib
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from biostation.core.errors import BiostationError, InputError
from biostation.core.progress import Progress, no_progress
from biostation.core.samples import Arrays


@dataclass(frozen=True)
class PublishedFile:
    repository: str  # on the hub
    name: str
    sha256: str
    size_bytes: int
    licence: str

    def content_at(self, path: Path) -> bytes | None:
        """The bytes at `path` if they are this file's, whatever it is called."""
        try:
            if not path.is_file() or path.stat().st_size != self.size_bytes:
                return None
            content = path.read_bytes()
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}", "Check the file's permissions.") from None
        return content if hashlib.sha256(content).hexdigest() == self.sha256 else None


# By matcher, then by the name of the array in its background. The checksums are those of github.com/opencv/opencv_zoo.
PUBLISHED = {
    "face-sface": {
        "yunet": PublishedFile(
            "opencv/face_detection_yunet",
            "face_detection_yunet_2023mar_int8bq.onnx",
            "49f000ec501fef24739071fc7e68267d32209045b6822c0c72dce1da25726f10",
            122_489,
            "MIT",
        ),
        "sface": PublishedFile(
            "opencv/face_recognition_sface",
            "face_recognition_sface_2021dec_int8bq.onnx",
            "fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
            10_667_852,
            "Apache-2.0",
        ),
    },
}
FETCHABLE = tuple(PUBLISHED)


def fetch_background(matcher_name: str, folder: Path | None, progress: Progress = no_progress) -> Arrays:
    """The matcher's background: each of its files as an array of bytes. With a `folder`, no network is used."""
    if matcher_name not in PUBLISHED:
        raise InputError(f"there is no model to fetch for {matcher_name!r}", f"Use one of: {', '.join(FETCHABLE)}.")
    files = PUBLISHED[matcher_name]
    background = {}
    for done, (key, file) in enumerate(files.items()):
        progress("fetching models", done, len(files))
        background[key] = np.frombuffer(_from_hub(file) if folder is None else _from_folder(file, folder), np.uint8)
    progress("fetching models", len(files), len(files))
    return background


def _from_folder(file: PublishedFile, folder: Path) -> bytes:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder", "Name the folder that holds the ONNX files.")
    cause = f"{folder} does not hold {file.name}"
    for path in folder.rglob("*"):
        if content := file.content_at(path):
            return content
        if path.name == file.name:
            cause = f"{path} is not the published file: its checksum differs"
    raise InputError(cause, f"Copy it from {_address(file)}; its SHA-256 is {file.sha256}.")


def _from_hub(file: PublishedFile) -> bytes:
    from huggingface_hub import hf_hub_download

    remedy = f"Try again later, or copy it from {_address(file)} and fetch from that folder."
    with tempfile.TemporaryDirectory() as scratch:  # not the hub's cache, where a wrong file would stay
        try:
            path = hf_hub_download(file.repository, file.name, local_dir=scratch, token=False)
        except Exception as error:  # the errors of the library and of its HTTP client have no common root
            raise BiostationError(f"the hub did not give {file.name} ({_reason(error)})", remedy) from error
        if content := file.content_at(Path(path)):
            return content
    raise BiostationError(f"the hub's {file.name} is not the published file: its checksum differs", remedy)


def _reason(error: BaseException) -> str:
    response = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
    return type(error.__cause__ or error).__name__ if response is None else f"HTTP status {response.status_code}"


def _address(file: PublishedFile) -> str:
    return f"https://huggingface.co/{file.repository}"
