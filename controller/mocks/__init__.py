"""The simulated room: emulated devices, and someone lying in the scanner."""
