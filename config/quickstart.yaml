# The study that runs when you name none. Its settings are the defaults in config.yaml.
study: quickstart
