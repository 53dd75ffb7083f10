"""Image files, alone or in folders and archives. Each format offers `decode`, `patch` and `encode`."""
