import subprocess
import sys

HEAVY = {"numba", "numpy", "scipy", "cv2", "bleak", "serial", "usb", "sounddevice", "pydantic", "rich"}


def test_help_loads_no_heavy_library():
    script = (
        "import atexit, sys; from biostation.cli import main;"
        "atexit.register(lambda: print(*sys.modules, file=sys.stderr)); main()"
    )
    run = subprocess.run([sys.executable, "-c", script, "--help"], capture_output=True, text=True, check=True)
    assert "enrol" in run.stdout
    assert "typer" in run.stderr.split()
    assert not HEAVY & set(run.stderr.split())
