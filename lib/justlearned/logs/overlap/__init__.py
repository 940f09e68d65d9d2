"""Which rows of an export were taken before, from another."""
