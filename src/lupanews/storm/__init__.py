"""All that touches Storm and streamparse. The logic that the components run is in `flow`."""
