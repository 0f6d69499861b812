"""Shows the app in native windows. The rules are here in plain Python, and only `shell` imports Qt."""
