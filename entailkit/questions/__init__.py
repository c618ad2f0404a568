"""Answering a question by finding the stored question that it entails."""
