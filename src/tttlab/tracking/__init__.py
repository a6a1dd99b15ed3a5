"""Keeping runs in an MLflow store, and reading them back."""
