def undo_patch(doc, patch):
    return doc.apply(patch).inverse
