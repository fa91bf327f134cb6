"""Why did it say that? Explanations, one method a file, and edits and distortions to try."""
