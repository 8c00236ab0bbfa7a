import csv

import numpy as np
import pytest

from biostation.core.errors import InputError
from biostation.core.samples import GazeTrace, Motion, PenTrace
from biostation.drivers import DRIVERS
from biostation.simulators.recordings import Recording
from biostation.workflows.recording.exchange import export, import_files
from biostation.workflows.recording.overview import page_of
from tests.recordings import record

ONE_OF_EACH_KIND = ["neo-pen", "metawear-pen", "microphone", "mr100", "colour-camera", "realsense", "gazepoint", "r503"]


def arrays(sample):
    found = {name: values for name, values in vars(sample).items() if isinstance(values, np.ndarray)}
    if isinstance(sample, PenTrace | Motion | GazeTrace):
        found["time_s"] = np.diff(sample.time_s)
    return found | ({"stroke": np.diff(sample.stroke)} if isinstance(sample, PenTrace) else {})


@pytest.mark.parametrize("name", ONE_OF_EACH_KIND)
def test_what_is_exported_comes_back_the_same(name, tmp_path):
    record(tmp_path / "a.mcap", name)
    recording, trait = Recording(tmp_path / "a.mcap"), DRIVERS[name].trait
    count = export(recording, tmp_path / "out")
    import_files(tmp_path / "b.mcap", {trait: [tmp_path / "out" / name]})

    index = list(csv.DictReader((tmp_path / "out" / "index.csv").read_text().splitlines()))
    assert len(index) == count and all((tmp_path / "out" / row["file"]).is_file() for row in index)
    for before, after in zip(recording.samples(name), Recording(tmp_path / "b.mcap").samples(trait), strict=True):
        for field, values in arrays(before).items():
            np.testing.assert_allclose(arrays(after)[field], values, atol=1e-9)


@pytest.mark.parametrize("name", ["neo-pen", "microphone", "realsense"])
def test_the_page_plots_each_kind_of_device(name, tmp_path):
    record(tmp_path / "a.mcap", name)
    assert "image/svg+xml" in page_of(Recording(tmp_path / "a.mcap")).html()


def test_an_export_overwrites_nothing(tmp_path):
    record(tmp_path / "a.mcap", "mr100")
    with pytest.raises(InputError, match="exists already"):
        export(Recording(tmp_path / "a.mcap"), tmp_path)


def test_a_failed_import_leaves_no_file(tmp_path):
    (tmp_path / "walk.csv").write_text("nonsense")
    with pytest.raises(InputError, match=r"walk\.csv"):
        import_files(tmp_path / "a.mcap", {"gait": [tmp_path / "walk.csv"]})
    assert not (tmp_path / "a.mcap").exists()
