"""The pictures and sounds that a paradigm presents."""
