"""The two-phase network of Li et al. Only `networks` and `stars` import TensorFlow."""
