"""The Redis server that Lupa runs for a data folder when it is given no other."""

from lupanews.private.server import PrivateServer, default_data_folder

__all__ = ["PrivateServer", "default_data_folder"]
