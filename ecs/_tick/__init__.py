"""The compiled tick. Everything in this package is private; start reading at tick.py."""
