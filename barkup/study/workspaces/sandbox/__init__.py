"""Running code that a model wrote.

`bubblewrap` builds the command line of the sandbox, with the paths that `mounts` chooses. `process`
runs it under a time ceiling, and `keeper`, the first process inside, ends whatever is left.
"""
