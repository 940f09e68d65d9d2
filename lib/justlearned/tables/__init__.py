"""One declaration per table, and every Delta read and write."""
