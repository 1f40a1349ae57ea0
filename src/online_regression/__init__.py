"""Fit a least-squares line to data that never sits in memory."""

__version__ = "0.1.0"
