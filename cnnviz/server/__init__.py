"""The server: each page's requests, the live socket, the guard in front of both, and slow jobs."""
