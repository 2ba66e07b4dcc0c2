"""Learning models: their equations, and fitting them to what people did."""
