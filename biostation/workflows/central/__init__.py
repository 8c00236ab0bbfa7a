"""The centre as its administrator runs it, and a running station's link to it."""
