"""Runs students' code in other processes, confined, and hands back plain data."""
