"""Skills: their source, their sandbox and how they are found."""
