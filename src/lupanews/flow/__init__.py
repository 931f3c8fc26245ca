"""The stages that keep a store right, and the embedded worker that runs them."""
