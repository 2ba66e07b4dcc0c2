"""An experiment on how practice turns a rule into memory (Yang and Jiang 2025)."""
