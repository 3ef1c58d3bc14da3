"""One file for each topic. A new file here is found by itself."""
