"""From what the user named to lines of text, and the head of each source."""
