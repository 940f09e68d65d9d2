"""What the settings leave open: settled where the log shows it, and refused where it does not."""
