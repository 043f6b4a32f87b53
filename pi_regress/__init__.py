"""Live, exact least-squares fits of sensor readings."""

from pi_regress.regression.line import LineFit, RollingLine

__version__ = "0.1.0"
__all__ = ["LineFit", "RollingLine"]
