"""Checking work in a handout's folder, on the student's own machine."""
