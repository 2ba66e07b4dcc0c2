"""Harvard Apparatus Model 22, and the Pump 11 and 11 Plus that share its commands."""
