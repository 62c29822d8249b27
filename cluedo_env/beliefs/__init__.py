"""What follows from one seat's evidence: exact odds, and deals that fit."""
