"""The gate that everything which acts on a person passes: doses and stimuli."""
