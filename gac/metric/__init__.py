"""Cayley-Klein metric learning."""
