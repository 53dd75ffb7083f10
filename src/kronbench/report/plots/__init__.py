"""Drawings. They take arrays and labels, and `style` gives each method of a study its look."""
