"""Probes of a class in the course's form. Each trains it twice, with one thing changed."""
