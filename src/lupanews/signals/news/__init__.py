"""What is learnt from the stream of articles. It is derived in the process that is asked for it.

So an import pays nothing for it, and a hidden article is out of it with no worker running.
"""
