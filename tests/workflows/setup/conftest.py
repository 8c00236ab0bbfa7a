import pytest

from biostation.workflows.setup import image, install
from tests.drivers.discovery.computer import computer_fixture  # noqa: F401


@pytest.fixture
def setup(cli, computer, monkeypatch):
    """Runs `biostation setup` on the made-up computer. Compiling is left to the tests of the guide and the sandbox."""
    for module in (install, image):
        monkeypatch.setattr(module, "compile_kernels", lambda *_: None)
    return lambda *arguments: cli("setup", *arguments, "--json")


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def root(setup, tmp_path, monkeypatch):
    monkeypatch.delenv("BIOSTATION_HOME")
    return tmp_path / "root"


@pytest.fixture
def answers(tmp_path):
    def write(text):
        (path := tmp_path / "answers.toml").write_text(text)
        return path

    return write


@pytest.fixture
def files_in():
    return lambda folder: {
        str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }
