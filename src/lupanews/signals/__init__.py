"""The second flow: what is read, and what is rising. `docs/signals.md` describes it.

It reads the first flow's store and never changes it. Nothing in the first flow imports it.
"""
