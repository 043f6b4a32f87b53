"""Live, exact least-squares fits of sensor readings."""

from pi_regress.regression.line import LineFit
from pi_regress.regression.rolling_line import RollingLine

__version__ = "0.1.0"
__all__ = ["LineFit", "RollingLine"]
