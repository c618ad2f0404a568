"""Batching, the trainer and the estimator that every network shares."""
