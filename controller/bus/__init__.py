"""Events, the ZMQ bus that carries them, and the journal that keeps them."""
