# Hydra's default, but on standard error, without chatter, and with a file only if it is needed.
version: 1
formatters:
  simple:
    format: '[%(asctime)s][%(name)s][%(levelname)s] - %(message)s'
handlers:
  console: {class: logging.StreamHandler, formatter: simple, stream: 'ext://sys.stderr'}
  file:
    class: logging.FileHandler
    formatter: simple
    filename: ${hydra.runtime.output_dir}/${hydra.job.name}.log
    delay: true
root: {level: INFO, handlers: [console, file]}
loggers:
  matplotlib: {level: WARNING}
disable_existing_loggers: false
