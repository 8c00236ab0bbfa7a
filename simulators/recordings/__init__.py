"""Devices' traffic and samples in one MCAP file, and their replay."""

from biostation.simulators.recordings.container import is_recording
from biostation.simulators.recordings.playing import ReplayingDriver
from biostation.simulators.recordings.recorder import Recorder
from biostation.simulators.recordings.recording import RecordedDevice, Recording
from biostation.simulators.recordings.replaying import replay

__all__ = ["RecordedDevice", "Recorder", "Recording", "ReplayingDriver", "is_recording", "replay"]
