"""Delay or trace conditioning from a spreadsheet, with a row for each trial."""
