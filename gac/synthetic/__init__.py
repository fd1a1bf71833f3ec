"""Rendered footage for the demo and the tests."""
