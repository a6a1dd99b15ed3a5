# Hydra's default, but on standard error, and without its account of each job.
version: 1
formatters:
  simple:
    format: '[%(asctime)s][HYDRA] %(message)s'
handlers:
  console: {class: logging.StreamHandler, formatter: simple, stream: 'ext://sys.stderr'}
root: {level: WARNING, handlers: [console]}
loggers:
  optuna.storages: {level: WARNING}
disable_existing_loggers: false
