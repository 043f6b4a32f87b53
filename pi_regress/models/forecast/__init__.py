"""The time to a target: by a declared model's own curve, or by a blend that learns."""
