"""The operator's page: a view on a `OpenVisit`, served by a process of its own.

browser ◀─ views ── server ◀─ link ── desk ── lobby, or the open visit's controls
        ─ commands ─▶  └──── STOP, also straight to the pump worker
"""
