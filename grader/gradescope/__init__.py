"""An autograder for Gradescope: building its zip, and what runs there."""
