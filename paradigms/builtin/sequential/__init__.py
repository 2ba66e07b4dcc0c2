"""Sequential Pavlovian conditioning (Pauli et al. 2019, doi 10.1038/s41467-019-08922-7)."""
