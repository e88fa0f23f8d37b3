def add_block(doc, parent_id, new_id):
    node = {"type": "block", "id": new_id}
    return doc.apply([{"op": "insert", "node": node, "parentId": parent_id}]).document
