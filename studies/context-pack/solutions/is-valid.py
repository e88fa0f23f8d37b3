def is_valid(doc):
    return not doc.check()
