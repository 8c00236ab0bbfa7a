"""Ends the link that BlueZ keeps for a process that died. A linked device does not advertise, so no scan finds it."""

import asyncio
from contextlib import suppress

from dbus_fast import BusType, Message, MessageType
from dbus_fast.aio import MessageBus
from dbus_fast.errors import DBusFastError

BLUEZ, DEVICE = "org.bluez", "org.bluez.Device1"
DEADLINE_S = 3.0


def end_leftover_link(address: str) -> None:
    """Only for the device's owner. Any trouble with BlueZ is left for the connection that follows to explain."""
    with suppress(OSError, EOFError, DBusFastError):
        asyncio.run(asyncio.wait_for(_disconnect(address.upper()), DEADLINE_S))


async def _disconnect(address: str) -> None:
    bus = await MessageBus(bus_type=BusType.SYSTEM).connect()
    try:
        known = await bus.call(Message(BLUEZ, "/", "org.freedesktop.DBus.ObjectManager", "GetManagedObjects"))
        for path, interfaces in known.body[0].items() if known.message_type is MessageType.METHOD_RETURN else ():
            if (device := interfaces.get(DEVICE)) and device["Address"].value == address and device["Connected"].value:
                await bus.call(Message(BLUEZ, path, DEVICE, "Disconnect"))
    finally:
        bus.disconnect()
        await bus.wait_for_disconnect()  # type: ignore[no-untyped-call]
