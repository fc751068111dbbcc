"""Sampling and the variation operators of evolutionary and swarm algorithms."""
