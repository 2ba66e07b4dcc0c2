"""The statistics and decoding of Pauli et al. (2019), from a BIDS dataset."""
