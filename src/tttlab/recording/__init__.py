"""From results to a stored run, for the command line and for a loop of the user's."""
