"""Widgets and views. They draw, and report gestures."""
