"""Bluetooth LE sensors in range, known by what they advertise. None is connected to."""

import asyncio

from bleak import BleakScanner
from bleak.backends.scanner import AdvertisementData, BaseBleakScanner
from bleak.exc import BleakError

from biostation.core.errors import DeviceError, Fault
from biostation.drivers.discovery.found import Found, printable
from biostation.drivers.metawear import messages as metawear
from biostation.drivers.neo import messages as neo
from biostation.drivers.witmotion import frames as witmotion

ADAPTER_DEADLINE_S = 5.0
DRIVERS_BY_SERVICE = {
    neo.LONG_UUIDS.service: "neo-pen",
    neo.SHORT_UUIDS.service: "neo-pen",
    metawear.SERVICE: "metawear-pen",
    witmotion.SERVICE: "witmotion-ble",
}
DRIVERS_BY_NAME = {"MetaWear": "metawear-pen", "WT9": "witmotion-ble", "BWT9": "witmotion-ble"}  # how it begins


def wireless_sensors(scan_s: float, backend: type[BaseBleakScanner] | None = None) -> list[Found]:
    """The nearest first. Passers-by's phones and watches are left out."""
    try:
        heard = asyncio.run(asyncio.wait_for(_listen(scan_s, backend), scan_s + ADAPTER_DEADLINE_S))
    except (BleakError, OSError, EOFError):
        remedy = "For wireless sensors, plug in an adapter, start BlueZ and run `bluetoothctl power on`."
        raise DeviceError(Fault.ABSENT, "Bluetooth is not available", remedy) from None
    found = []
    for address, advert in sorted(heard.items(), key=lambda pair: -pair[1].rssi):
        if driver := _driver_for(advert):
            description = f"{printable(advert.local_name)} ({advert.rssi} dBm)".strip()
            found.append(Found("bluetooth", address, description, driver, {"address": address}, address))
    return found


async def _listen(scan_s: float, backend: type[BaseBleakScanner] | None) -> dict[str, AdvertisementData]:
    async with BleakScanner(backend=backend) as scanner:
        await asyncio.sleep(scan_s)
    return {device.address: advert for device, advert in scanner.discovered_devices_and_advertisement_data.values()}


def _driver_for(advert: AdvertisementData) -> str | None:
    by_service = (DRIVERS_BY_SERVICE.get(service.lower()) for service in advert.service_uuids)
    by_name = (driver for start, driver in DRIVERS_BY_NAME.items() if (advert.local_name or "").startswith(start))
    return next(filter(None, (*by_service, *by_name)), None)
