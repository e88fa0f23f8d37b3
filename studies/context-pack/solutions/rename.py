def rename(doc, node_id, name):
    return doc.apply([{"op": "set-name", "id": node_id, "name": name}]).document
