"""Laws of partitions and feature allocations, and operations on labels."""
