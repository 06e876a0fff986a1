"""The columns, users' tables and the stored catalogue."""
