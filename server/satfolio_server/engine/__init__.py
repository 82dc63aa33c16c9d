"""Takes a request from its upload to its checked answer."""
