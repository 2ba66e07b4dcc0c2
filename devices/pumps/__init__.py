"""Syringe pumps, and the gate that every drop passes."""
