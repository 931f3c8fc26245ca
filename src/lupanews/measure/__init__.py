"""From lemmas to distributions, and from two distributions to a score."""
