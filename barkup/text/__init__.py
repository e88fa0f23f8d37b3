"""Characters, bytes and JSON values. Nothing here knows what a document is."""
