"""An instructor's tools: starting, verifying and handing out exercises."""
