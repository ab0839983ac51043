"""The workbench: pages on which to check the evidence by eye. `shaftwise view` and the monitor both serve them."""
