"""Benchmarks of the Resid tools, each a ratio to a peer that is measured in the same run."""
