"""Pairs, labels, readers, writers and named corpora."""
