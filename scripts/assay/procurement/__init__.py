"""Scoring and packing a submission."""
