"""Whole jobs and their output files."""
