"""Finds the circuit that a formula encodes, and works on it as an and-inverter graph."""
