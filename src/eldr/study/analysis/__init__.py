"""Tables, figures, exports and the notebook, computed from a study's summaries."""
