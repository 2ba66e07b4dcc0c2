"""`pavctl analyze similarity`: which regions' patterns follow the rule, the cue, or the switch?"""
