"""Kill every command that writes, and damage the data folder, with the logs deleted."""
