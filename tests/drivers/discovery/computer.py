"""A computer's /sys, /dev, /proc/asound and Bluetooth adapter, made up in a folder."""

import shutil
from functools import partial

import pytest
from bleak import AdvertisementData
from bleak.backends.scanner import BaseBleakScanner

from biostation.drivers import discovery
from biostation.drivers.discovery import radio, sound
from biostation.drivers.links import usb_identity

CH340, WEBCAM = "1a86:7523", "046d:0825"


class Computer:
    def __init__(self, root):
        self.root, self.cards, self.adverts, self.adapter_error = root, [], {}, None

    def usb(self, socket, product, serial=None, name=None):
        vendor, model = product.split(":")
        folder = self._fill(f"devices/usb1/{socket}", idVendor=vendor, idProduct=model, serial=serial, product=name)
        self._link(f"bus/usb/devices/{socket}", folder)

    def camera(self, node, socket, serial=None, name="Webcam", product=WEBCAM):
        self.usb(socket, product, serial)
        self._node("video4linux", node, socket, name=name, index=0)
        self._node("video4linux", f"{node}9", socket, name=name, index=1)
        return str(self.root / "dev" / node)

    def port(self, node, socket, target, serial=None):
        self.usb(socket, CH340, serial, "USB Serial")
        self._node("tty", node, socket)
        self._link(f"dev/{node}", target)
        return str(self.root / "dev" / node)

    def uart(self, node, kind):
        self._link(f"class/tty/{node}", self._fill(f"devices/platform/tty/{node}", type=kind))

    def sound_card(self, name, inputs=1):
        self.cards.append((name, inputs))
        cards = [
            f" {n} [Card{n}    ]: USB-Audio - {name}\n      Maker {name} at usb-1"
            for n, (name, _) in enumerate(self.cards)
        ]
        streams = [
            f"{n:02}-{pcm:02}: USB Audio : USB Audio : playback 1" + " : capture 1" * (pcm < inputs)
            for n, (_, inputs) in enumerate(self.cards)
            for pcm in range(2)
        ]
        self._fill("asound", cards="\n".join(cards), pcm="\n".join(streams))

    def advertise(self, address, name=None, service=None, rssi=-50):
        self.adverts[address] = AdvertisementData(name, {}, {}, [service] if service else [], None, rssi, ())

    def unplug_all(self):
        shutil.rmtree(self.root)
        self.cards.clear()

    def _node(self, kind, node, socket, **attributes):
        self._fill(f"devices/usb1/{socket}/{socket}:1.0", bInterfaceNumber="00")
        self._link(
            f"class/{kind}/{node}", self._fill(f"devices/usb1/{socket}/{socket}:1.0/{kind}/{node}", **attributes)
        )

    def _fill(self, folder, **attributes):
        (path := self.root / folder).mkdir(parents=True, exist_ok=True)
        for name, value in attributes.items():
            if value is not None:
                (path / name).write_text(f"{value}\n")
        return path

    def _link(self, name, target):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).symlink_to(target)


@pytest.fixture(name="computer")
def computer_fixture(tmp_path, monkeypatch):
    computer = Computer(tmp_path / "computer")

    class Scanner(BaseBleakScanner):
        def __init__(self, on_advert, services, *_, **__):
            super().__init__(on_advert, services)

        async def start(self):
            if computer.adapter_error:
                raise computer.adapter_error
            for address, advert in computer.adverts.items():
                self.create_or_update_device(address, address, advert.local_name, None, advert)

        async def stop(self):
            pass

    listen = partial(radio.wireless_sensors, 0, Scanner)
    monkeypatch.setattr(discovery, "wireless_sensors", lambda scan_s: listen())
    monkeypatch.setattr(usb_identity, "CLASSES", computer.root / "class")
    monkeypatch.setattr(usb_identity, "NODES", computer.root / "dev")
    monkeypatch.setattr(sound, "ALSA", computer.root / "asound")
    return computer
