"""The outputs. They present the records, and none decides a mark."""
