"""Rates by group, their gaps, and intervals that allow for reused rows."""
