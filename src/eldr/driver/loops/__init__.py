"""The loops that drive a `Search` to its end."""
