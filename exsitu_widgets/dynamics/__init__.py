"""The Galactocentric frame, the potential, orbits and their uncertainties."""
