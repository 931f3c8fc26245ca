"""The rank stage: from candidates to lists."""
