"""WitMotion motion sensors, worn on the hip."""
