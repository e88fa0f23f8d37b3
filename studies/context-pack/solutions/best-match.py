import barkup


def best_match(doc, words):
    found = barkup.find(doc, words)
    return found[0].id if found else None
