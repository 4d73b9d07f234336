"""Laws of one exchangeable partition."""
