"""Finding, probing and decoding videos."""
