"""A real course: its roster, its policy on late work, overrides, and marks sent back."""
