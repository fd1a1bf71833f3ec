"""Detecting and tracking people."""
