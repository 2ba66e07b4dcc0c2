"""Chemyx Fusion pumps. Experimental: little of their protocol is published."""
