"""What a detector is, apart from how it is trained or where it runs. No Spark."""
