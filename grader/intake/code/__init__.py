"""Scripts and notebooks as programs that load statement by statement. Nothing here runs them."""
