"""The statistics of the preconditioning experiment."""
