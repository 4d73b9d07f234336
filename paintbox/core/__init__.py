"""What all models share: the base classes, the search loop, the questions and the summary."""
