"""Starts, limits, times, pauses and kills work, for serving, local solving and collection alike."""
