"""What each page asks of the server. A module's HANDLERS are its routes."""
