"""UVC cameras through OpenCV."""

from biostation.drivers.camera.driver import ColourCamera, InfraredCamera

__all__ = ["ColourCamera", "InfraredCamera"]
