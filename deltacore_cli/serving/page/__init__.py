"""An overview as one HTML file, which runs no script and asks the network for nothing."""
