"""Every way in: HTTP, WebSocket and the command line."""
