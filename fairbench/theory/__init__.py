"""Closed forms that the measurements are held to."""
