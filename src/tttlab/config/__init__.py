"""From a command line and YAML files to checked settings. Only this package uses Hydra."""
