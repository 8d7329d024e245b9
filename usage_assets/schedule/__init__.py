"""Collection that nobody has to remember: what `setup` changes outside the data folder."""
