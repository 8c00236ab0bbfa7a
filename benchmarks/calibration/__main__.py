"""Print the errors of sensor calibration: on public sessions, and on simulators with planted flaws."""

import tempfile
from pathlib import Path

from benchmarks.calibration.planted import PLANTS, errors
from benchmarks.calibration.public import SESSIONS
from benchmarks.command import data_folder

data = data_folder(__doc__)

print("| Real session | Error | Target |\n|-|-|-|")
for figure in (figure for session in SESSIONS for figure in session(data)):
    verdict = "met" if figure.error <= figure.most else "missed"
    print(f"| {figure.title} | {figure.error:.2g} | {figure.most:g} {verdict} |")

print("\n| Planted in a simulator (synthetic) | Raw stream | Corrected stream | Target |\n|-|-|-|-|")
for plant in PLANTS:
    with tempfile.TemporaryDirectory() as home:
        raw, corrected = errors(plant, Path(home))
    verdict = "met" if corrected <= plant.most else "missed"
    print(f"| {plant.title} | {raw:.4g} | {corrected:.2g} | {plant.most:g} {verdict} |", flush=True)
