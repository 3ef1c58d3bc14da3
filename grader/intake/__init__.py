"""From a folder or zip to each student's work for each exercise."""
