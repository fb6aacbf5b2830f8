"""A process that keeps a store open, and runs commands for clients that import next to nothing. It is only a cache.

A client greets the supervisor, which hands the connection to an idle worker. The worker says that it is ready, and only
then is it sent the command. Until that moment the client may give up and do the work itself, so nothing is done twice.
"""
