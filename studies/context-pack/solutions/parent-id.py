def parent_id(doc, node_id):
    parent = doc.parent(node_id)
    return parent.id if parent else None
