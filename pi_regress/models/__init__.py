"""The models that a fit can use, and their forecasts. They know nothing of sensors."""
