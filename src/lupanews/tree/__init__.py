"""The cluster tree, which names the few leaves that an article is worth comparing with."""
