def move_after(doc, node_id, sibling_id):
    return doc.apply([{"op": "move", "id": node_id, "after": sibling_id}]).document
