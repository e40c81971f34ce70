"""The workloads in each Python library."""
