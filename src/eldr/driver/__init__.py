"""Everything between an algorithm and the objective: trials, budget, storage and execution."""

lazy from eldr.driver.api import minimize, minimize_by_comparison, optimise
lazy from eldr.driver.optimizer import Optimizer
lazy from eldr.driver.result import Result
lazy from eldr.driver.snapshot import load_result

__all__ = ["Optimizer", "Result", "load_result", "minimize", "minimize_by_comparison", "optimise"]
