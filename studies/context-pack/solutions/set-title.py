def set_title(doc, node_id, title):
    operation = {"op": "set-attribute", "id": node_id, "key": "title", "value": title}
    return doc.apply([operation]).document
