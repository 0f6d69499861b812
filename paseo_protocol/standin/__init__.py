"""A stand-in for a Paseo daemon of any release."""
