"""NS-DTCWPT texture and shape features."""
