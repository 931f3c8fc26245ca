"""The compare stage: an inverted index that nominates each article's closest others."""
