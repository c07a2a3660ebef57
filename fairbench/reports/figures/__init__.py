"""Figures. A study's own are drawn by `draw` in the module that has its name."""
