"""pavctl beside the usual PsychoPy recipe and the machine's limit."""
