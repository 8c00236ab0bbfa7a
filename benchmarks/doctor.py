"""Times the whole `biostation doctor` command on simulated stations, and counts the planted faults that it names."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

SENSORS = ("neo-pen", "microphone", "mr100", "colour-camera", "realsense", "gazepoint", "infrared-camera", "r503")
SELDOM = "frame_rate_hz = 3\n"  # spoiling a frame costs the simulator more than its driver
FREE_PORTS = "[http]\nport = 0\n[mqtt]\nport = 0\n"


class Planted(NamedTuple):
    driver: str
    simulator: str  # its table in station.toml
    check: str  # the only one that may be raised
    words: str  # of the cause


def _fault(name: str, size: float | None = None) -> str:
    return f'faults = [{{ fault = "{name}"{"" if size is None else f", size = {size}"} }}]'


PLANTED = {
    "unplugged": Planted("mr100", _fault("unplug"), "presence", "no serial device"),
    "forbidden": Planted("r503", _fault("denied"), "permission", "may not open"),
    "held": Planted("mr100", _fault("busy"), "busy port", "holds"),
    "stalled": Planted("mr100", _fault("stall"), "response", "sent nothing"),
    "misfit": Planted("mr100", _fault("bias", 1.0), "protocol", "settings do not fit"),
    "lossy": Planted("mr100", _fault("drop", 0.2), "loss", "loses"),
    "slow": Planted("mr100", _fault("skew", -400_000.0), "rate", "readings a second"),
    "drifting": Planted("mr100", _fault("skew", 100_000.0), "clock drift", "fast"),
    "bursty": Planted("mr100", _fault("burst", 0.8), "jitter", "bursts"),
    "frozen-hip": Planted("mr100", _fault("freeze"), "frozen signal", "repeats one reading"),
    "railed-hip": Planted("witmotion-serial", _fault("saturate"), "saturation", "end of its range"),
    "flat-battery": Planted("neo-pen", "battery_percent = 7", "battery", "7 %"),
    "noisy-room": Planted("microphone", _fault("noise", 0.05), "room noise", "steady noise"),
    "clipping": Planted("microphone", _fault("saturate"), "saturation", "end of its range"),
    "dark-room": Planted("colour-camera", SELDOM + _fault("bias", -200.0), "light", "too dark"),
    "dazzled": Planted("colour-camera", SELDOM + _fault("saturate"), "saturation", "end of its range"),
    "frozen-picture": Planted("colour-camera", f"frame_rate_hz = 30\n{_fault('freeze')}", "frozen signal", "frozen"),
    "frozen-depth": Planted("realsense", SELDOM + _fault("freeze"), "frozen signal", "repeats one reading"),
    "blinded-depth": Planted("realsense", SELDOM + _fault("saturate"), "view", "no depth"),
}
GROUPS = [list(PLANTED)[first::3] for first in range(3)]  # each makes a station of a usual size


def device_table(name: str, driver: str, simulator: str = "") -> str:
    return f'[devices.{name}]\ndriver = "{driver}"\nlabel = "{name}"\n[devices.{name}.simulator]\n{simulator}\n'


HEALTHY_STATION = FREE_PORTS + "".join(device_table(driver, driver) for driver in SENSORS)


def faulty_station(names: Iterable[str]) -> str:
    return FREE_PORTS + "".join(device_table(name, *PLANTED[name][:2]) for name in names)


def _doctor(config: str) -> tuple[list[dict[str, Any]], float]:
    """What is raised, and the seconds from the command's start to its end."""
    with tempfile.TemporaryDirectory() as scratch:
        (home := Path(scratch, "home")).mkdir()
        (home / "station.toml").write_text(config)
        command = [str(Path(sys.executable).with_name("biostation")), "doctor", "--json", "--home", str(home)]
        began_s = time.monotonic()
        ran = subprocess.run(command, capture_output=True, env=os.environ | {"BIOSTATION_KEY_FILE": f"{scratch}/key"})
        return [each for each in json.loads(ran.stdout)["findings"] if each["cause"]], time.monotonic() - began_s


def main() -> None:
    raised, took_s = _doctor(HEALTHY_STATION)
    print(f"Healthy, {len(SENSORS)} simulated sensors: {len(raised)} findings raised, in {took_s:.1f} s")
    print(*(f"  {each['subject']}: {each['cause']}\n" for each in raised), sep="", end="")
    right, longest_s = 0, 0.0
    for names in GROUPS:
        raised, took_s = _doctor(faulty_station(names))
        longest_s = max(longest_s, took_s)
        for name in names:
            own = [each for each in raised if each["subject"] == name]
            named = [each["check"] for each in own] == [PLANTED[name].check] and PLANTED[name].words in own[0]["cause"]
            right += named
            print(f"  {'right' if named else 'WRONG'}  {name}: {'; '.join(each['cause'] for each in own)}")
    print(f"Faulty: {right} of {len(PLANTED)} named by their cause alone, in at most {longest_s:.1f} s a station")


if __name__ == "__main__":
    main()
