"""Why did it say that? One method a file."""
