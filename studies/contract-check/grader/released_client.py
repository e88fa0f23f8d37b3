"""Version 1.0 of the client, as customers still run it."""

import json
from urllib.request import urlopen


def names(base_url):
    """The name of every part."""
    return [part["name"] for part in _get(f"{base_url}/parts")]


def stock(base_url, sku):
    """How many of a part there are."""
    return _get(f"{base_url}/parts/{sku}")["qty"]


def _get(url):
    with urlopen(url, timeout=10) as response:
        return json.load(response)
