"""Rows that come with their workloads: NAME.py for the peers, and NAME.lua for gpulua."""
