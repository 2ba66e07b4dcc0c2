"""Visits on emulated devices: their set-up, their operator, and faults to practise on."""
