"""cnnviz in a notebook: Explore in a cell, and the pictures and tables that its objects show as."""
