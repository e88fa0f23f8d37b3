def patched(doc, patch):
    result = doc.apply(patch)
    return result.document if result.ok else doc
