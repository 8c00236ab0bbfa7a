"""Keeps every device running in a process of its own."""

from biostation.edge.station.supervision.desk import SupervisedDesk

__all__ = ["SupervisedDesk"]
