"""One module per command. Each imports Spark only when it runs."""
