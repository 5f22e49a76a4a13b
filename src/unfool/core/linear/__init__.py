"""Linear and latent models, from sums and cross-products."""
