def repeated(ids):
    return sorted({each for each in ids if ids.count(each) > 1})
