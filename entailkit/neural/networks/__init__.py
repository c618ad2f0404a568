"""One architecture in each file."""
