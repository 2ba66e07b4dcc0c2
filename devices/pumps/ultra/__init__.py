"""The Ultra command set: Harvard PHD Ultra and Pump 11 Elite, KD Scientific Legato."""
