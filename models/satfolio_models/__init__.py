"""Tables in, bundle out."""
