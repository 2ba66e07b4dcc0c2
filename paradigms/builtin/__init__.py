"""The experiments that come with pavctl."""
