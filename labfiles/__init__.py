"""Reading text, tables and TOML as labs save them, and the error for bad input."""
