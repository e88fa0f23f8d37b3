import barkup


def make_document(tree, rules):
    return barkup.Document.from_dict(tree, barkup.Grammar.from_dict(rules))
