"""One module per command or group. Each has register(app) and imports heavy code lazily."""
