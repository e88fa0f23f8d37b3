def count_nodes(tree):
    return 1 + sum(map(count_nodes, tree.get("children", [])))
