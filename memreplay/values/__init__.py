"""Checking and parsing what callers give."""
