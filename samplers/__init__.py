"""Compiled moves: arrays in, arrays out. Internal, and free to change in any release."""
