"""The inside of a device's own process. The station's side is `biostation.edge.station.supervision`."""
