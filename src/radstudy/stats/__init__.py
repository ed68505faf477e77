"""Plain statistical functions on arrays, usable on their own."""
