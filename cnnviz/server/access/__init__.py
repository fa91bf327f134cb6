"""Who may come in, and how much of the server each visitor may use."""
