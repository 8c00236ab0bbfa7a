import errno
import stat
import threading
from contextlib import suppress

import msgpack
import numpy as np
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st
from mcap.reader import make_reader

from biostation.core.config import Config
from biostation.core.errors import BiostationError, InputError
from biostation.drivers import Chunk, make_driver, tap
from biostation.drivers.chunk import joined
from biostation.simulators import SIMULATORS
from biostation.simulators.recordings import Recorder, Recording, container, keys, replay
from biostation.simulators.recordings.trimming import trim
from biostation.simulators.recordings.writing import EntryWriter
from biostation.workflows.recording.overview import overview
from tests.drivers.contract import read_until
from tests.recordings import assert_same, record
from tests.running_station import wait_for


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.mcap"


def readings(path):
    return [row for chunk in Recording(path).chunks("mr100") for row in chunk.sample.acceleration_g.tolist()]


def test_the_reference_reader_opens_an_unencrypted_recording(path):
    record(path, "mr100", encrypt=False)
    with path.open("rb") as file:
        reader = make_reader(file, validate_crcs=True)
        messages = [(channel, msgpack.unpackb(message.data)) for _, channel, message in reader.iter_messages()]
        assert reader.get_summary().statistics.message_count == len(messages)
    assert {channel.message_encoding for channel, _ in messages} == {"msgpack"}
    on = {
        topic: [fields for channel, fields in messages if channel.topic == topic]
        for topic in {c.topic for c, _ in messages}
    }
    assert set(on) == {"/station", *(f"/devices/mr100/{stream}" for stream in ("facts", "wire", "samples"))}
    assert b"\r\n" in b"".join(packet for fields in on["/devices/mr100/wire"] for packet in fields["packets"])
    first = on["/devices/mr100/samples"][0]["sample"]["acceleration_g"]
    data = first.get("data") or zstandard.decompress(first["zstd"])
    assert np.frombuffer(data, first["dtype"])[:3].tolist() == readings(path)[0]


def test_it_is_encrypted_and_private_unless_asked_otherwise(path, tmp_path):
    record(path, "mr100")
    record(plain := tmp_path / "plain.mcap", "mr100", encrypt=False)
    assert b"acceleration_g" in plain.read_bytes() and b"acceleration_g" not in path.read_bytes()
    assert {stat.S_IMODE(each.stat().st_mode) for each in (path, plain, keys.key_file())} == {0o600}


def test_another_machine_needs_the_users_key_or_that_of_the_very_file(path, tmp_path, monkeypatch):
    record(path, "mr100")
    record(other := tmp_path / "b.mcap", "mr100")
    expected, own, users = readings(path), Recording(path).key, keys.user_key()
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "elsewhere"))
    with pytest.raises(InputError, match="no key here opens it"):
        Recording(path)
    monkeypatch.setenv(keys.KEY_VARIABLE, f" {keys.spelled(own).upper()}\n")
    assert readings(path) == expected
    with pytest.raises(InputError, match="no key here opens it"):
        Recording(other)
    monkeypatch.setenv(keys.KEY_VARIABLE, f"{keys.spelled(own)},{keys.spelled(users)}")
    assert readings(other)
    monkeypatch.setenv(keys.KEY_VARIABLE, "hunter2")
    with pytest.raises(InputError, match="not a recording's key") as raised:
        Recording(path)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("encrypt", [True, False])
def test_a_recording_that_is_cut_anywhere_opens_up_to_its_last_whole_record(path, tmp_path, encrypt):
    record(path, "mr100", encrypt=encrypt)
    whole, content, counts = readings(path), path.read_bytes(), []
    for length in range(1500, len(content) - 1, len(content) // 40):
        (cut := tmp_path / "cut.mcap").write_bytes(content[:length])
        kept = readings(cut)
        assert kept == whole[: len(kept)] and not Recording(cut).complete
        assert sum(map(len, replay(Recording(cut), "mr100"))) >= len(kept)
        counts.append(len(kept))
    assert counts == sorted(counts) and len(set(counts)) > 1
    trim(Recording(cut), tmp_path / "mended.mcap", from_s=0, to_s=np.inf)
    assert Recording(tmp_path / "mended.mcap").complete and readings(tmp_path / "mended.mcap") == kept


@pytest.mark.parametrize("encrypt", [True, False])
def test_a_damaged_recording_gives_a_message_and_an_encrypted_one_no_wrong_reading(path, tmp_path, encrypt):
    record(path, "mr100", encrypt=encrypt)
    whole, content = readings(path), path.read_bytes()

    @given(st.integers(0, 1500) | st.integers(0, len(content) - 1), st.integers(1, 255))
    def check(at, flip):
        (damaged := tmp_path / "damaged.mcap").write_bytes(
            content[:at] + bytes([content[at] ^ flip]) + content[at + 1 :]
        )
        with suppress(InputError):
            overview(Recording(damaged))
            assert readings(damaged) == whole or not encrypt

    check()


@pytest.mark.parametrize("content", [b"", b"t_s,x\n1,2\n", container.MCAP0_MAGIC])
def test_another_kind_of_file_is_refused(path, content):
    path.write_bytes(content)
    with pytest.raises(InputError, match="not a biostation recording"):
        Recording(path)


def test_a_later_format_is_refused(path, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(container, "FORMAT", 2)
        record(path, "mr100")
    with pytest.raises(InputError, match="format 2"):
        Recording(path)


def test_no_file_is_overwritten(path):
    path.write_text("precious")
    with pytest.raises(InputError, match="exists"), Recorder(path, {}):
        pass
    assert path.read_text() == "precious"


def test_settings_are_kept_without_their_secrets(path):
    table = {"port": "/dev/none", "unit": "A", "password": "sesame"}
    config = Config(name="desk-4", devices={"vein": {"driver": "xg-vein", **table}})
    with Recorder(path, {"vein": ("xg-vein", make_driver("xg-vein", table))}, encrypt=False, config=config):
        pass
    assert b"sesame" not in path.read_bytes()
    assert (Recording(path).header.config["name"], Recording(path).device("vein").settings["unit"]) == ("desk-4", "A")


def test_a_full_disk_is_an_error_and_leaves_a_file_that_says_it_is_cut_off(path, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(EntryWriter, "message_of", fail)
    with pytest.raises(BiostationError, match="No space left"):
        record(path, "mr100")
    assert not Recording(path).complete


def test_a_device_that_is_slow_to_write_holds_up_no_other(path, monkeypatch):
    message_of, released = EntryWriter.message_of, threading.Event()

    def slowly(writer, entry):
        assert entry.device == "quick" or released.wait(60)
        return message_of(writer, entry)

    monkeypatch.setattr(EntryWriter, "message_of", slowly)
    with SIMULATORS["mr100"]() as one, SIMULATORS["mr100"]() as other:
        slow, quick = make_driver("mr100", one.settings), make_driver("mr100", other.settings)
        with Recorder(path, {"slow": ("mr100", slow), "quick": ("mr100", quick)}), slow, quick:
            wait_for(lambda: Recording(path).tally("quick").readings)
            released.set()
    assert Recording(path).tally("slow").readings


def test_a_recording_that_falls_behind_warns_once(path, monkeypatch, caplog):
    with SIMULATORS["mr100"]() as hip:
        driver = make_driver("mr100", hip.settings)
        with Recorder(path, {"hip": ("mr100", driver)}), driver:
            monkeypatch.setattr(tap, "MOST_WAITING_BYTES", 0)
            wait_for(lambda: Recording(path).tally("hip").gaps > 2)
    assert caplog.text.count("has a gap") == 1


def test_a_device_that_is_silent_in_a_trimmed_stretch_keeps_its_facts(path, tmp_path):
    with SIMULATORS["neo-pen"]() as one, SIMULATORS["mr100"]() as other:
        pen, hip = make_driver("neo-pen", one.settings), make_driver("mr100", other.settings)
        with Recorder(path, {"pen": ("neo-pen", pen), "hip": ("mr100", hip)}):
            pen.open()
            pen.close()
            with hip:
                read_until(hip, lambda chunks: len(chunks) > 5)
    recording = Recording(path)
    trim(recording, tmp_path / "b.mcap", from_s=recording.duration_s - 1e-6, to_s=np.inf)
    assert Recording(tmp_path / "b.mcap").device("pen") == recording.device("pen")


def test_a_trimmed_stretch_keeps_its_greeting_and_replays(path, tmp_path):
    with SIMULATORS["metawear-pen"]() as pen:
        driver = make_driver("metawear-pen", pen.settings)
        with Recorder(path, {"metawear-pen": ("metawear-pen", driver)}), driver:
            read_until(driver, lambda chunks: len(chunks) > 5)
    recording = Recording(path)
    entries = list(recording.entries(kinds=[Chunk]))
    from_s = entries[0].time_s - recording.header.began_s + 1e-6
    trim(recording, tmp_path / "b.mcap", from_s=from_s, to_s=np.inf, encrypt=False)
    trimmed = Recording(tmp_path / "b.mcap")
    assert_same(list(trimmed.chunks("metawear-pen")), [entry.content for entry in entries[1:]])
    replayed = joined([chunk.sample for chunk in replay(trimmed, "metawear-pen")])
    assert np.array_equal(replayed.rotation_dps, next(trimmed.samples("metawear-pen")).rotation_dps)
    with pytest.raises(InputError, match="has nothing from"):
        trim(recording, tmp_path / "c.mcap", from_s=500, to_s=600)
