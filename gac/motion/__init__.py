"""Optical-flow features of people and the scene."""
