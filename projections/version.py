"""The one version of all that is derived: the cache, the hooks' index, and the state of sessions.

Raise it whenever any of those would be made differently from the same logs. What has another version is thrown away.
"""

DERIVED = 8
