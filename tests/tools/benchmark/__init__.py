"""The benchmark: `python -m tests.tools.benchmark --help`."""
