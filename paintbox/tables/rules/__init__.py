"""What every row of a table obeys, found in it or declared, so that answers can obey it too."""
