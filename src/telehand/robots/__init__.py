"""Each robot as a folder of data."""
