import barkup


def patch_between(old, new):
    return barkup.diff(old, new)
