def tree_depth(tree):
    return 1 + max(map(tree_depth, tree.get("children", [])), default=0)
