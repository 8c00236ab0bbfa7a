"""`doctor` and `bundle`."""

from biostation.workflows.doctor.examination import examine, watch

__all__ = ["examine", "watch"]
