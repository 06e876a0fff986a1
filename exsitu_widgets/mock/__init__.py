"""A simulated Galaxy with true labels, as Gaia's radial-velocity sample would see it."""
