import errno
import time

import pytest
import serial

from biostation.core.errors import DeviceError, Fault, InputError
from biostation.drivers.links.serial_port import SerialLink
from biostation.simulators.links.serial_port import PseudoTerminal


def fault_of(action, *arguments):
    with pytest.raises(DeviceError) as raised:
        action(*arguments)
    return raised.value.fault


def test_a_question_gets_its_answer_or_a_deadline():
    with PseudoTerminal(lambda data: port.write(data.upper())) as port, SerialLink(port.path, 9600) as link:
        assert fault_of(link.receive_before, time.monotonic() + 0.01) is Fault.SILENT
        link.send(b"a")
        assert link.receive_before(time.monotonic() + 30) == b"A"


def test_a_held_port_is_busy():
    with PseudoTerminal() as port, SerialLink(port.path, 9600):
        assert fault_of(SerialLink, port.path, 9600) is Fault.BUSY


def test_a_port_without_permission_is_forbidden(monkeypatch, tmp_path):
    def refuse(*_, **__):
        raise serial.SerialException(errno.EACCES, "Permission denied")

    monkeypatch.setattr(serial, "serial_for_url", refuse)  # root may open anything
    assert fault_of(SerialLink, str(tmp_path / "port"), 9600) is Fault.FORBIDDEN


def test_what_is_no_port_is_refused(tmp_path):
    (tmp_path / "file").touch()
    assert fault_of(SerialLink, str(tmp_path / "file"), 9600) is Fault.ABSENT
    with pytest.raises(InputError, match="cannot be opened"):
        SerialLink("nonsense://", 9600)
