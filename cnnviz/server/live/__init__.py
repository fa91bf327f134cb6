"""The WebSocket that answers while the pointer moves."""
