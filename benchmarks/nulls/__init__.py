"""How often each default test finds an effect that is absent, and one that was planted.

Each module of `families` simulates groups for some analyses, and names them in its `FAMILIES`.
What draws the data shares no code with the analyses: only the call that tests it does.
"""
