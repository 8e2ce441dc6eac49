"""Telling whether runs have become slower, and why."""
