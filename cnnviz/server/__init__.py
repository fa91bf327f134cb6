"""The server's own routes: the live socket, uploads, and the guard in front of everything."""
