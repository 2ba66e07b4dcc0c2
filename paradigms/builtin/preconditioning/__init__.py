"""Sensory preconditioning with faces (Liashenko et al. 2020)."""
