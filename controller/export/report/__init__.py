"""The one page that says whether a visit was good."""
