"""The Model Context Protocol server. It only declares the tools: `barkup.serving` does the work."""
