"""The accuracy experiment: how well surrogates order new points, and how fast they fit."""
