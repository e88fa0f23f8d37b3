def rejection_codes(doc, patch):
    return [issue.code for issue in doc.apply(patch).issues]
