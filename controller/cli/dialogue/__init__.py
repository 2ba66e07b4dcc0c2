"""The questions that `pavctl run` asks its operator."""
