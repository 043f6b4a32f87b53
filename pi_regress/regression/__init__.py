"""The maths: exact sums, windows over them, and what they solve to. No I/O, no clock."""
