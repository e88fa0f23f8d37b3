def accepts(doc, patch):
    return doc.apply(patch).ok
