"""The pipeline behind the workflow's rules. Imports are lazy, since every job loads this module."""

lazy from eldr.study.runs.histories import load_histories

__all__ = ["load_histories"]
