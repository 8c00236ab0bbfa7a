"""How well `biostation calibrate` recovers what is known."""
