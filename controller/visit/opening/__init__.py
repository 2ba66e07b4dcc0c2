"""Setting a visit up, new or resumed."""
