"""Find the moments at which students learn."""
