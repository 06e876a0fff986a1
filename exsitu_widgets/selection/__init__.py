"""Cuts as immutable data, the paper's presets, recipes and export."""
