"""Pavlovian-instrumental transfer with two juices, of which one is devalued."""
