"""Puts config/recipes into the package, for the demo. A symlink would not survive a ZIP."""

from setuptools import find_packages, setup

RECIPES = "pi_regress.simulation.recipes"

setup(
    packages=[*find_packages(include=["pi_regress*"]), RECIPES],
    package_dir={RECIPES: "config/recipes"},
)
