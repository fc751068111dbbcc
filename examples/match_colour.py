"""Find a colour from answers to "which of these two is nearer?" alone.

A simulated judge answers, who cannot see small differences and errs one time in twenty. To
answer yourself, in a terminal with 24-bit colour: python match_colour.py --ask
"""

import sys

import numpy as np

import eldr

BOUNDS = {"red": (0, 255), "green": (0, 255), "blue": (0, 255)}
TARGET = np.array([222, 105, 48])
rng = np.random.default_rng(1)


def compare_simulated(a, b):
    difference = np.linalg.norm(a - TARGET) - np.linalg.norm(b - TARGET)
    if abs(difference) < 1:
        return 0
    return -difference if rng.random() < 0.05 else difference


def format_swatch(colour):
    return "\033[48;2;{:.0f};{:.0f};{:.0f}m        \033[0m".format(*colour)


def ask_user(a, b):
    answers, typed = {"a": -1, "b": 1, "=": 0}, ""
    while typed not in answers:
        target, first, second = map(format_swatch, (TARGET, a, b))
        typed = input(f"Nearer to {target}:  a {first}  b {second}  or = ? ").strip()
    return answers[typed]


is_interactive = "--ask" in sys.argv
result = eldr.minimize_by_comparison(
    ask_user if is_interactive else compare_simulated,
    BOUNDS,
    integers=list(BOUNDS),
    budget=60,
    max_questions=300,
    seed=0,
    journal="colour.csv" if is_interactive else None,  # a person may stop, and come back tomorrow
)
print(f"Found {result.x} with {result.nfev} colours and {result.questions} questions.")
print(f"Distance from the target colour: {np.linalg.norm(result.x - TARGET):.1f}")
