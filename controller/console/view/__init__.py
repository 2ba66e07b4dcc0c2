"""What the page draws, as typed structs. `page.py` has the whole."""
