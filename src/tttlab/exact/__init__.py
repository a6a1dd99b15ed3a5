"""What can be known of a policy exactly, by going over all positions."""
