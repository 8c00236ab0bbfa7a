"""Self-contained, printable HTML pages: the commissioning report, the self-test's and the evaluation's."""

from biostation.calibration.report.page import Page, Plot, Section, Table, Verdict, plot

__all__ = ["Page", "Plot", "Section", "Table", "Verdict", "plot"]
