"""The one way to select nodes: a small language, and a stream of what matches, for pages, commands and repairs."""
