def kebab(key):
    return "".join(f"-{letter.lower()}" if letter.isupper() else letter for letter in key)
