"""The file formats that every kind of input shares: text, YAML and tables."""
