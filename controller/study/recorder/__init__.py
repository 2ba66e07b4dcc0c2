"""Importing a physiology recorder's file: reading it, and finding each run in it."""
