"""The copy of a dataset that is fit to publish. It takes only what is known to be safe."""
