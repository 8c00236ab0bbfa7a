"""The HTTP interface and the two screens. FastAPI is loaded only when a `Console` is entered."""

from biostation.edge.console.address import connection_details
from biostation.edge.console.server import Console
from biostation.edge.console.visitors import Visitors

__all__ = ["Console", "Visitors", "connection_details"]
