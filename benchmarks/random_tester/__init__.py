"""A seeded random tester, in the manner of CaDiCaL's mobical.

It sends a real daemon random formulas with random options, and checks each status, assignment, core and proof with an
independent solver and proof checker. It uses only the daemon's public interfaces, so it can test any release.
"""
