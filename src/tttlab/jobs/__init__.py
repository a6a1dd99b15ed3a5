"""From checked configs to stored runs."""
