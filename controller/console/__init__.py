"""The operator's page: a view on an `OpenVisit`, served by a process of its own.

browser ◀─ views ── server ◀─ link ── command loop ── lobby, or a visit's controls
        ─ commands ─▶  └──── STOP, also straight to the pump worker
"""
