"""Finding a protocol, and running a lab's own code so that its slips are named."""
