"""The station as a process that runs for months with nobody watching."""

from biostation.workflows.service.lifetime import Service, running

__all__ = ["Service", "running"]
