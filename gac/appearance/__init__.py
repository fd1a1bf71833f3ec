"""Backbone features of people and the scene."""
