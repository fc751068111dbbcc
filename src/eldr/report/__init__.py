"""A search's result as one self-contained HTML page."""
