"""A game and its level format, which Centitick finds through the entry points in pyproject.toml.

This file imports nothing, so that reading a maze does not import the simulation core.
"""
