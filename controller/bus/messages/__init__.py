"""All that travels on the bus, one module per subject. Events are journalled; orders are not.

Journals must stay readable: give a new field of an event a default, and never remove one.
"""
